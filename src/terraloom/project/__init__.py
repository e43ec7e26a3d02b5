"""A project's settings, and the files that synthesis leaves for the commands that follow it."""

from terraloom.project.settings import Dependency, Settings, find_settings, load_settings

__all__ = ["Dependency", "Settings", "find_settings", "load_settings"]
