"""A matcher's card in plain words, for the window, the command line and reports."""

from facetool.matching.card import Accuracy
from facetool.matching.matcher import Matcher
from facetool.matching.reference import FEWEST_PEOPLE

SUMMARY_HEADERS = ("Matcher", "Version", "Subjects", "True matches found", "Trained on")
_NATIVE = "nothing: native scores"
_FLATTERS = "A probe made from the enrolled photo is easier than another day's, so these flatter"


def summary_row(matcher: Matcher) -> tuple[str, ...]:
    """Return the cells that go under `SUMMARY_HEADERS`."""
    card = matcher.card
    return (
        matcher.name,
        matcher.version[:12],
        "-" if card.subjects is None else f"{card.subjects:,}",
        _headline(matcher),
        card.training_data or _NATIVE,
    )


def _headline(matcher: Matcher) -> str:
    card = matcher.card
    if held_out := card.held_out.get(matcher.cohort.name):
        return _accuracy(held_out)
    if card.on_gallery:
        return f"{_accuracy(card.on_gallery.good)}, on this gallery"
    if card.parts:
        return f"see {' and '.join(card.parts)}"
    return f"estimated once the gallery has {FEWEST_PEOPLE} subjects"


def card_lines(matcher: Matcher) -> list[tuple[str, str]]:
    """Return the whole card as labels and their texts."""
    card = matcher.card
    settings = (item for item in (card.settings or {}).items() if item[1] is not None)
    lines = {
        "Matcher": matcher.name,
        "Version": matcher.version[:12],
        "Trained on": card.training_data or _NATIVE,
        "Made for": matcher.condition.words if card.condition else None,
        "Made of": ", ".join(f"{name}, version {it[:12]}" for name, it in card.parts.items()),
        "Credit": card.credit,
        "Subjects": card.subjects,
        "Subjects with two photos": card.subjects_with_two_photos,
        "Photos": card.photos,
        "Validation": card.validation,
        "Settings": ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in settings),
        "Format version": card.format_version,
    }
    for cohort, figures in card.held_out.items():
        lines[f"Held out, {cohort}"] = f"{_accuracy(figures)}; {figures.subjects:,} subjects"
    if card.balanced_held_out:
        baseline = card.baseline or "Balanced matcher"
        lines[f"{baseline}, {matcher.cohort.name}"] = _accuracy(card.balanced_held_out)
    if card.gain:
        low, high = card.gain.interval
        verdict = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
        gain = f"{card.gain.mean:+.3f} ({low:+.3f} to {high:+.3f}) powers of ten in false matches"
        lines[f"Gain over {card.baseline or 'balanced'}"] = f"{gain}: {verdict}"
    if found := card.on_gallery:
        lines["On this gallery, good probes"] = _accuracy(found.good)
        lines["On this gallery, CCTV-grade probes"] = _accuracy(found.poor)
        lines["Estimated on"] = found.method
    if card.on_gallery or (card.is_from_gallery and card.held_out):
        lines["Caution"] = _FLATTERS
    if card.cllr is not None:
        scale = "0 is perfect, 1 is uninformative"
        lines["Error of its likelihood ratios"] = f"{card.cllr:.3f} (Cllr: {scale})"
    return [(label, f"{it:,}" if isinstance(it, int) else it) for label, it in lines.items() if it]


def _accuracy(figures: Accuracy) -> str:
    low, high = figures.interval
    return f"{figures.tar:.1%} ({low:.0%} to {high:.0%}) at {figures.far * 100:g}% false accepts"
