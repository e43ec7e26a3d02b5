"""Test a program with no engine and no files."""

from terraloom.testing.cdktf import Testing
from terraloom.testing.configuration import Configuration, synth

__all__ = ["Configuration", "Testing", "synth"]
