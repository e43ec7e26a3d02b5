"""Distributed Cloud Edge."""
