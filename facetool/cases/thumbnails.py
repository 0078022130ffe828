"""Small faces for a case's lists, from its own photos, since a blind list names no record."""

import numpy as np

from facetool.audit.events.photos import CasePhoto
from facetool.cases.store import CaseStore
from facetool.errors import FacetoolError
from facetool.imaging.upright import cut_square, to_square, to_upright

_SPAN = 3.8  # Closer than a whole head, so that a small face can be told from the next.
_LARGEST = 256  # Any larger would be a way to examine a candidate off the record.


def thumbnail(store: CaseStore, photo: CasePhoto, side: int) -> np.ndarray | None:
    """Return the face upright in a square of `side` pixels, or None if its file cannot be read."""
    if not 0 < side <= _LARGEST:
        raise FacetoolError(f"A thumbnail is from 1 to {_LARGEST} pixels a side.")
    try:
        opened = store.open_photo(photo)
    except FacetoolError:  # Going to the candidate says why.
        return None
    upright = to_upright(opened.face_in_original(), opened.edit)
    return cut_square(opened.original.pixels, to_square(upright, side, _SPAN), side)
