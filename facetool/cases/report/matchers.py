"""The error rates of the matchers that a case used, each with the people it was measured on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from facetool.audit.events.cases import CaseSearched
from facetool.cases.case import Case
from facetool.cases.report.blocks import Block, fields, heading, paragraph, warning
from facetool.errors import FacetoolError
from facetool.imaging.conditions import CONDITIONS
from facetool.matching.fusion import JOINER
from facetool.models.cards import card_lines
from facetool.models.registry import Models

Lines = Sequence[tuple[str, str]]

BENCHMARKS = {
    "lbp": ("11.47% (9.2% to 13.5%)", "13.25%", "11.79%"),
    "gabor": ("14.19% (12.0% to 16.4%)", "11.17%", "14.36%"),
    "4sf-paper": ("15.96% (13.7% to 18.3%)", "15.84%", "15.49%"),
    "4sf": ("51.54% (47.8% to 55.6%)", "44.42%", "49.33%"),
    "dlib": ("91.25% (87.2% to 94.2%)", "90.13%", "88.51%"),
    "mobilefacenet": ("98.75% (98.0% to 99.5%)", "98.18%", "98.77%"),
}
"""Each family's TAR at 0.1% FAR for everyone, women and men, as in docs/benchmarks.md."""

_RATES = ("Held out", "On this gallery")
_LEFT_OUT = ("Matcher", "Format version")


def matcher_blocks(case: Case, models: Models) -> Iterator[Block]:
    """Lay out each matcher's card as it then was, and what else is known of its errors."""
    results = (search.result for probe in case.probes for search in probe.searches)
    used = {(it.matcher, it.matcher_version): it for it in results if it}
    if not used:
        return
    yield heading(1, "Matchers and their error rates")
    yield paragraph(
        "Each figure is a true accept rate, with its 95% interval, at a false accept rate (FAR). "
        "So “90% at 0.1% FAR” means that a threshold which wrongly accepts 0.1% of pairs of "
        "different people misses 10% of pairs of one person. “Held out” subjects come from the "
        "training data, and were left out of the training that they test. Photos of another kind "
        "or quality, and people of another race or age, can give other rates."
    )
    for result in used.values():
        yield heading(3, result.matcher)
        yield from _card(result.card)
        for name, version in result.matcher_parts.items():
            yield heading(4, f"Its part {name}")
            if (name, version) in used:
                yield paragraph("It was also used alone, and has its own entry here.")
            elif lines := _card_today(models, name, version):
                yield from _card(lines)
            else:
                yield paragraph("This workspace does not have that version, or its card.")
    families = dict.fromkeys(family for it in used.values() for family in _families(it))
    yield heading(3, "The project's own benchmark")
    yield paragraph(
        "On 2,209 news photos of 1,396 people, most of them men, from Labeled Faces in the Wild. "
        "Each figure is for the family as it is supplied, with nothing learned from this gallery."
    )
    yield fields((it, _benchmark(it)) for it in families)


def _card(lines: Lines) -> Iterator[Block]:
    rates = [it for it in lines if it[0].startswith(_RATES)]
    if not rates:
        yield warning("No error rate was measured for this matcher itself. What is known follows.")
    yield fields([*rates, *(it for it in lines if it not in rates and it[0] not in _LEFT_OUT)])


def _card_today(models: Models, name: str, version: str) -> Lines:
    """A version is the hash of its card, so today's copy is the one that was used."""
    with suppress(FacetoolError):
        for condition in CONDITIONS.values():
            for matcher in models.matchers(name.partition("/")[0], condition):
                if matcher.version == version:
                    return card_lines(matcher)
    return []


def _families(result: CaseSearched) -> list[str]:
    return result.matcher.partition("/")[0].split(JOINER)


def _benchmark(family: str) -> str:
    if family not in BENCHMARKS:
        return "Not measured."
    return "{} at 0.1% FAR; women {}, men {}".format(*BENCHMARKS[family])
