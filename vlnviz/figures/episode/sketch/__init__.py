"""The drawing that stands in for a photo: a room, and the things in it."""
