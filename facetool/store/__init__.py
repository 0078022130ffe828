"""The workspace on disk: its database, schema, locks and original photos."""
