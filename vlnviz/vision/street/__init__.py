"""What an agent sees on the street."""
