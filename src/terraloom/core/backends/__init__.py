"""The remote backends."""
