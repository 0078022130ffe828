"""A case's PDF report."""
