"""What an agent gets to see at a viewpoint."""
