"""When two photos can be alike for their flaws alone, so that their score has no rate."""

from facetool.imaging.quality import Flaws

_COVERINGS = ("mouth", "eyes")


def are_confounded(one: Flaws, other: Flaws) -> bool:
    """Tell whether two photos may match by their flaws alone.

    That is when both are poor, they share a flaw that is poor in either, or both may be covered
    alike.
    """
    if "poor" in one.values() and "poor" in other.values():
        return True
    return any(
        aspect in _COVERINGS or "poor" in (one[aspect], other[aspect])
        for aspect in one.keys() & other.keys()
    )


def is_unreliable(flaws: Flaws) -> bool:
    """Tell whether an impostor's photo with the same flaws would be confounded with this one."""
    return are_confounded(flaws, flaws)
