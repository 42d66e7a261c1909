"""The agent interface, the registry and one module per architecture."""
