"""The `zmark` command. Heavy imports stay inside the commands that need them, so that it starts at once."""
