"""Comparing faces: 1:N search, 1:1 verification, the score matrix and document checks."""
