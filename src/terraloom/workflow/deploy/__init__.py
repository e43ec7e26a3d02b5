"""Approving and applying plans, in order."""
