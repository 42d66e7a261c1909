"""See what a vision-and-language navigation agent really uses."""
