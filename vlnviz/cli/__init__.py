"""One module per command. Heavy libraries are imported late, so that help and scoring start at once."""
