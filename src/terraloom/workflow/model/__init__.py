"""What a run is given, what it reports, and what it remembers. Nothing here runs anything."""
