"""Servers and builders that many tests share."""
