"""Plumbing that every row may use: lazy exports, whole writes, file locks and collector tuning."""
