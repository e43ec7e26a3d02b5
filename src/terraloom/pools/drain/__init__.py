"""The drain check: what a change to a node pool does to the pods that run on it."""
