"""Terraform's blocks, backends and assets. `emitter.py` says how they meet synthesis."""
