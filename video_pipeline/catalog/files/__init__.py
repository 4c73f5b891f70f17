"""From a file's bytes to a header and numbered records of text."""
