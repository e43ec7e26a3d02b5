"""On PYTHONPATH while the app of another revision runs."""
