"""The state that the screens share: the case, the probe and its tags, and the search."""

from facetool.gui.session.searching import Session

__all__ = ["Session"]
