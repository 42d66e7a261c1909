"""The five questions. Each module has one, as a list of parts."""
