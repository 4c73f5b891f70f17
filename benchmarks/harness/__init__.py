"""What the measures share: fresh state, child processes, meters and tables."""
