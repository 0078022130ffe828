"""The `Workspace` facade, access to its folder, expunging and upkeep."""
