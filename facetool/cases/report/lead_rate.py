"""What the algorithm's figure for a lead means, for a reader who is no examiner."""

from collections.abc import Iterator, Sequence

from facetool.audit.events.cases import CaseListing, PastSearch
from facetool.audit.events.photos import Gap
from facetool.cases.report.leads import Pair
from facetool.cases.summary import fpir_text, odds

_ALONE = "so the lead rests on the examiners' comparison alone"
_NO_PROBABILITY = "which is not the chance that this lead is wrong"
_COMMON_FMR = 0.01


def rate_sentence(pair: Pair, history: Sequence[PastSearch]) -> str:
    """Explain the rate in one sentence. `history` has the probe's searches, in any case or none."""
    listing, search = pair.listing, pair.search
    so_far = history[: [it.uid for it in history].index(search.entry.uid) + 1]
    if pair.probe.is_examination:
        opening, meaning = "Only these two photos were compared", _of_a_pair(listing)
    else:
        opening = f"This record came number {listing.rank:,} of {search.query.gallery.subjects:,}"
        meaning = _of_a_search(listing)
    if _are_varied(pair, so_far) or any(it.all_ranks_viewed for it in so_far[:-1]):
        return (
            f"{opening}, after other matchers or settings had been tried, {meaning}; each try "
            "gives a stranger another chance, which no figure here allows for."
        )
    return f"{opening}, {meaning}."


def rate_cautions(pair: Pair, history: Sequence[PastSearch]) -> Iterator[str]:
    """Say what the sentence leaves out: the other tries, and how they went."""
    if len(history) < 2:
        return
    tries = f"{len(history)} times"
    if _are_varied(pair, history):
        tries += ", with different matchers or settings"
    if pair.probe.is_examination:
        yield f"The pair was scored {tries}. The figure above is the first."
        return
    stood_out = sum(bool(it.stands_out) for _, it in pair.probe.listings(pair.candidate.key))
    yield (
        f"The photo was searched {tries}. This record stood out in {stood_out or 'none'} of this "
        "case's searches, and the figure above is from the first of them that listed it."
    )


def _are_varied(pair: Pair, tries: Sequence[PastSearch]) -> bool:
    uids = {it.uid for it in tries}
    photos = (it.query.probe for it in pair.probe.searches if it.entry.uid in uids)
    edits = {
        (repr(it.edit), it.eyes_marked_by_hand and it.eyes)
        for it in photos
        if not isinstance(it, Gap)
    }
    return len(edits) > 1 or len({(it.matcher, it.members) for it in tries}) > 1


def _why_none(listing: CaseListing, rate: float | None) -> str | None:
    if listing.is_probe_file:
        return f"but both photos are the same file, which makes the score no evidence, {_ALONE}"
    if listing.stands_out is None:
        return f"but its rate came from an earlier method that could be too low, {_ALONE}"
    if rate is None:
        return f"but there is no rate for how often a stranger scores as high, {_ALONE}"
    return None


def _of_a_search(listing: CaseListing) -> str:
    if why := _why_none(listing, listing.fpir):
        return why
    chance = f"for anyone not on file, a stranger gets this far in {fpir_text(listing)}"
    if listing.stands_out:
        return f"and stood out: {chance}, {_NO_PROBABILITY}"
    return f"and did not stand out: {chance}, {_ALONE}"


def _of_a_pair(listing: CaseListing) -> str:
    if why := _why_none(listing, listing.fmr):
        return why
    return (
        f"and going by this gallery, {odds(listing)} unrelated people like the questioned person "
        f"would score as high, {_ALONE if (listing.fmr or 1) > _COMMON_FMR else _NO_PROBABILITY}"
    )
