"""Expression nodes, the references that stand for them in Python, and the one renderer."""
