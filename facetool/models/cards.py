"""A matcher's card in plain words, for the window and the command line alike."""

from typing import Any

from facetool.matching.matcher import Matcher
from facetool.tags import EVERYONE

SUMMARY_HEADERS = ("Matcher", "Version", "Subjects", "Held-out true accept rate", "Trained on")


def summary_row(matcher: Matcher) -> tuple[str, ...]:
    card = matcher.card
    held_out = card.get("held_out", {}).get(matcher.cohort.name)
    return (
        matcher.name,
        matcher.version[:12],
        f"{card['subjects']:,}" if "subjects" in card else "-",
        _accuracy(held_out) if held_out else "not measured",
        card.get("training_data", "nothing: native scores"),
    )


def card_lines(matcher: Matcher) -> list[tuple[str, str]]:
    """Labels and their texts."""
    card = matcher.card
    lines = [
        ("Matcher", matcher.name),
        ("Version", matcher.version[:12]),
        ("Trained on", summary_row(matcher)[-1]),
    ]
    lines += [
        (key.replace("_", " ").capitalize(), _plain(card[key]))
        for key in _PLAIN_KEYS
        if key in card
    ]
    for cohort, figures in card.get("held_out", {}).items():
        lines.append(
            (f"Held out, {cohort}", f"{_accuracy(figures)}; {figures['subjects']:,} subjects")
        )
    if matcher.cohort != EVERYONE:
        lines.append(
            (f"Balanced matcher, {matcher.cohort.name}", _accuracy(card["balanced_held_out"]))
        )
        low, high = card["gain"]["interval"]
        verdict = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
        gain = f"{card['gain']['mean']:+.3f} ({low:+.3f} to {high:+.3f}) powers of ten in FMR"
        lines.append(("Gain over balanced", f"{gain}: {verdict}"))
    if "cllr" in card:
        lines.append(("Cllr", f"{card['cllr']:.3f} (0 is perfect, 1 is uninformative)"))
    return lines


_PLAIN_KEYS = (
    "credit",
    "subjects",
    "subjects_with_two_photos",
    "photos",
    "validation",
    "settings",
    "format_version",
)


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        stated = ((key, item) for key, item in value.items() if item is not None)
        return ", ".join(f"{key.replace('_', ' ')} {item}" for key, item in stated)
    return f"{value:,}" if isinstance(value, int) else str(value)


def _accuracy(figures: dict[str, Any]) -> str:
    low, high = figures["interval"]
    return f"{figures['tar']:.1%} ({low:.0%} to {high:.0%}) at {figures['far'] * 100:g}% FAR"
