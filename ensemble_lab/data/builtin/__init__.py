"""The datasets that need no file of the user's."""
