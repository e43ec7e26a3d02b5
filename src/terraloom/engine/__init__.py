"""OpenTofu or Terraform as a process: finding it, running it safely, and reading what it says."""

from terraloom.engine.discovery import find_engine
from terraloom.engine.lockfiles import lock_path
from terraloom.engine.process import Stop
from terraloom.engine.runner import Engine

__all__ = ["Engine", "Stop", "find_engine", "lock_path"]
