"""Synthesize, plan, deploy and destroy the stacks of a project."""
