"""The evaluation's charts, as series of points."""

from collections.abc import Iterator, Mapping

import numpy as np

from facetool.evaluation.figures import Chart, Series
from facetool.evaluation.measuring import CohortResult, MatcherResult
from facetool.evaluation.tables import Results, by_training_cohort, general
from facetool.matching.cohorts import by_demographic
from facetool.tags import EVERYONE, Cohort

_MOST_LINES = 8
_MATCHED = "Different people matched"
_TRADE = "True matches against false ones."
_ENDS = "A curve ends where too few pairs remain."


def error_curves(results: Results) -> Iterator[Chart]:
    """Draw the ROC and DET curves of each demographic's cohorts."""
    for title, _, cohorts in _comparisons(results, _MOST_LINES):
        roc = [Series(c.name, *own.roc) for c, own in cohorts.items() if own.roc is not None]
        yield from _roc_chart(title, f"{_TRADE} Higher is better. {_ENDS}", roc)
        det = [Series(s.name, s.x[s.y < 1], 1 - s.y[s.y < 1]) for s in roc]
        caption = f"Misses against false matches. Lower is better. {_ENDS}"
        if undrawn := [series.name for series in det if series.x.size < 2]:
            caption += f" Too few misses to draw: {', '.join(undrawn)}."
        if drawn := [series for series in det if series.x.size > 1]:
            axes = _MATCHED, "Same person missed"
            yield Chart(f"DET: {title}", caption, *axes, drawn, log_x=True, log_y=True)


def by_training(results: Results) -> Iterator[Chart]:
    """Draw each cohort's ROC under the balanced matcher and its demographic's (Figs. 3-5)."""
    for family, trained in by_training_cohort(results).items():
        for rivals in by_demographic(trained).values():
            for tested in rivals:
                nearest = list(dict.fromkeys((EVERYONE, tested, *rivals)))[:_MOST_LINES]
                series = [
                    Series(trained[cohort].name, *own.roc)
                    for cohort in (EVERYONE, *rivals)  # One order, so a matcher keeps its colour.
                    if cohort in nearest and cohort in trained
                    if (own := trained[cohort].cohorts.get(tested)) and own.roc is not None
                ]
                title = f"{family} tested on {tested.name}"
                yield from _roc_chart(title, f"{_TRADE} Higher is better.", series)


def distributions(results: Results) -> Iterator[Chart]:
    """Draw the genuine and impostor distributions of each demographic's cohorts."""
    caption = "The less the same-person and different-people curves overlap, the better."
    for title, result, cohorts in _comparisons(results, _MOST_LINES // 2):
        series = _of_both_kinds({c: own.densities for c, own in cohorts.items()})
        axis = "Distance" if result.is_distance else "Score"
        yield Chart(f"Scores: {title}", caption, axis, "Density", series)


def cumulative_matches(results: Results) -> Iterator[Chart]:
    """Draw the CMC curves of each demographic's cohorts."""
    caption = "The share of searches that have the right person at this rank or better."
    for title, _, cohorts in _comparisons(results, _MOST_LINES):
        series = [Series(c.name, *own.cmc) for c, own in cohorts.items() if own.cmc is not None]
        if series:
            axes = "Rank", "Right person found"
            yield Chart(f"CMC: {title}", caption, *axes, series, log_x=True, y_range=(0, 1))


def tippett(results: Results) -> Iterator[Chart]:
    """Draw the Tippett plots of each demographic's cohorts."""
    caption = "Different people to the right of 0, and the same person to its left, mislead."
    axes = "Weight of evidence (log10 likelihood ratio)", "Share of pairs at or above"
    for title, _, cohorts in _comparisons(results, _MOST_LINES // 2):
        curves = {c: own.calibration.tippett for c, own in cohorts.items() if own.calibration}
        if curves:
            yield Chart(f"Tippett: {title}", caption, *axes, _of_both_kinds(curves), y_range=(0, 1))


def _comparisons(
    results: Results, most: int
) -> Iterator[tuple[str, MatcherResult, dict[Cohort, CohortResult]]]:
    """Yield each demographic and general matcher's title, with the cohorts that can be drawn."""
    everyone = by_demographic(dict.fromkeys(c for result in results for c in result.cohorts))
    for demographic, rivals in (everyone or {"": [EVERYONE]}).items():
        for result in general(results):
            own = result.cohorts
            drawn = [c for c in rivals if c in own and own[c].roc is not None]
            largest = sorted(drawn, key=lambda c: -own[c].counts["impostor_pairs"])[:most]
            title = f"{result.name} by {demographic}" if demographic else result.name
            title += f" (the {most} largest cohorts)" if len(drawn) > most else ""
            if drawn:
                yield title, result, {c: own[c] for c in drawn if c in largest}


def _roc_chart(title: str, caption: str, series: list[Series]) -> Iterator[Chart]:
    if drawn := [line for line in series if line.x.size > 1]:
        axes = _MATCHED, "Same person found"
        yield Chart(f"ROC: {title}", caption, *axes, drawn, log_x=True, y_range=(0, 1))


def _of_both_kinds(curves: Mapping[Cohort, np.ndarray | None]) -> list[Series]:
    """Make two series of each cohort's (3, n) x values, genuine heights and impostor heights."""
    return [
        Series(f"{cohort.name}, {kind}", curve[0], heights)
        for cohort, curve in curves.items()
        if curve is not None
        for kind, heights in zip(("same", "different"), curve[1:], strict=True)
    ]
