"""From a tree to files."""
