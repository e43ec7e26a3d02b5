"""Everything that reaches the screen."""
