"""Measurements of facetool. Run each with `python -m` from the root of the checkout."""
