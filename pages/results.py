"""What does an agent use, overall?"""
