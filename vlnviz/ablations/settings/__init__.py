"""One module for each family of settings. The registry takes in the `SETTINGS` of every one."""
