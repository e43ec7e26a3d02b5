"""One folder for each place that a pool can run: its construct, its rules and its review."""
