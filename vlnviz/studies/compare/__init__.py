"""Two agents, or one under two settings, paired by episode."""
