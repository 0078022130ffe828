"""Decoding photos, and detecting, aligning and assessing faces."""
