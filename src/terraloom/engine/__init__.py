"""OpenTofu or Terraform as a process: finding it, running it safely, and reading what it says."""

from terraloom.engine.discovery import find_engine
from terraloom.engine.lockfiles import LOCKS_FOLDER, lock_path
from terraloom.engine.process import Stop
from terraloom.engine.runner import Engine

__all__ = ["LOCKS_FOLDER", "Engine", "Stop", "find_engine", "lock_path"]
