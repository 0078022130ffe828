"""Removing a subject from everything that the workspace holds."""
