"""One construct for each place that a pool can run. Each loads its provider's bindings on first use."""
