"""What is known of a family's look-alikes before any gallery is seen. It only ever adds caution."""

import math

from facetool.rates.impostor_model import Tail

# The cosine distance that look-alikes reach in 1 search of 20, and the spread of their closeness.
_KNOWN = {
    # Texture features see the camera: two studio portraits of one race and gender are this alike,
    # and nothing in a gallery of other photos shows it.
    "4sf": (0.42, 0.13),
    # Assumed, as neither has been measured. SFace's makers accept a pair within 0.637.
    "sface": (0.62, 0.08),
    "auraface": (0.62, 0.08),
}


def known_look_alikes(family: str, gain: float = 1) -> list[Tail]:
    """One tail or none. `gain` is the factor from the family's distances to a matcher's scores."""
    if family not in _KNOWN:
        return []
    distance, spread = _KNOWN[family]
    return [Tail.of_look_alikes(-math.log(distance * gain), spread)]
