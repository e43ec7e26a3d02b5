"""Where a stack keeps its state, and how another configuration reads it."""
