"""What an agent may not read or see: word classes, taggers and settings."""
