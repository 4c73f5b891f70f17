"""The adapter contract, and one module for each provider."""
