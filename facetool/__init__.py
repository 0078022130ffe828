"""facetool: a desktop workstation for face examiners."""
