"""The plan file: which videos to make from which catalog."""
