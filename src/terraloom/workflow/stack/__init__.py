"""One stack's folder, its engine commands and the guards of its state."""
