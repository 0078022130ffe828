"""The Ranks screen."""
