"""Language models as plain agents, behind a server or on this machine."""
