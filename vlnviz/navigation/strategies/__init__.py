"""How each kind of agent decides and moves. The loop that they share is in `navigation/driver.py`."""
