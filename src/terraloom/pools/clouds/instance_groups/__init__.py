"""Compute's managed instance groups."""
