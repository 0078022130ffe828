"""Photos, folders and manifests, as records."""
