"""Files that travel with a stack."""
