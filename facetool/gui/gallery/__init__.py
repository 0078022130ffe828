"""The Gallery screen."""
