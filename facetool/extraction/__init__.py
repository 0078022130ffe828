"""From a file to a template, in this process, on every core or on a cluster."""
