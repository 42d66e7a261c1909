"""What the explorer has selected, found and saved. No Streamlit."""
