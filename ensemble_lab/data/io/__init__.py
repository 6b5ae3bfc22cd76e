"""Files as people save them, read into typed tables."""
