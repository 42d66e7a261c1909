"""What runs of one episode read, see and choose."""
