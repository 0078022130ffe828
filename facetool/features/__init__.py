"""From a located face to a template."""
