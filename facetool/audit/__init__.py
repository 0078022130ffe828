"""The audit log: typed events in a hash chain."""
