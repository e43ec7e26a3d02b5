"""Moving objects from the state of one stack to that of another."""
