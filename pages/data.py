"""What do I have, and what is missing?"""
