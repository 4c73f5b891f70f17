"""A shop's export, from bytes to validated products."""
