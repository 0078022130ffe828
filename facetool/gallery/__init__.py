"""The enrolled subjects, their templates, and the scan over them."""
