"""The command line: thin over `Workspace`."""
