"""Deep models that the user downloads or adds to a workspace."""
