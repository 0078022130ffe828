"""The window: thin over `Workspace`, and the only place that imports Qt."""
