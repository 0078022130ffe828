"""The summary that opens a study: sentences computed from its figures, and one chart of them.

A sentence names a difference between cohorts only where their intervals do not overlap.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from statistics import NormalDist

import numpy as np

from facetool.evaluation.estimates import FEWEST_SUBJECTS, Estimate, round_percent
from facetool.evaluation.figures import Finding, IntervalChart, Mark, Overview
from facetool.evaluation.measuring import CohortResult, MatcherResult
from facetool.evaluation.tables import Results, general, one_in
from facetool.matching.cohorts import by_demographic
from facetool.tags import EVERYONE, Cohort
from facetool.wording import counted

_PANELS = {
    "fnmr": "Same person missed",
    "fmr": "Different people matched",
    "fpir": "Searches that raise a stranger",
}
_EVENTS = {
    "fnmr": "the same person is missed",
    "fmr": "two different people are matched",
    "fpir": "a search for someone who is not enrolled raises a stranger",
}
_MOST_ROWS, _MOST_NAMED = 12, 4
_GENDERS = {"female": "women", "male": "men"}

Gaps = dict[Cohort, list[Cohort]]
"""The surely lowest cohort of each demographic, and those that are clearly above it."""


def overview(results: Results, far: float, limits: Sequence[str]) -> Overview:
    """Sum up the matcher that a search would use, or else the first one for everyone."""
    result = next((it for it in results if it.is_auto), general(results)[0])
    everyone = result.cohorts[EVERYONE]
    rates = [rate for rate in _PANELS if rate in everyone.rates]
    gaps = {rate: _clear_gaps(result, rate) for rate in rates}
    said = {rate: _compared(result, rate, gaps[rate]) for rate in rates}
    false_matches = " ".join(said[rate] for rate in rates if rate != "fnmr")
    findings = [
        Finding("missed", "Who is missed more", said["fnmr"]),
        Finding("falsely_matched", "Who is falsely matched more", false_matches),
        Finding("cohort_matchers", "Whether cohort matchers helped", _helped(results, result)),
        Finding("limits", "What the data cannot say", " ".join([*limits, *_limits(result)])),
    ]
    name = f"{result.family} with its matcher chosen by tags" if result.is_auto else result.name
    size = f", on {everyone.counts['subjects']:,} people" if "subjects" in everyone.counts else ""
    caption = (
        f"This is {name}{size}. One threshold serves every cohort, set to match {one_in(far)} "
        "pairs of different people."
    )
    return Overview("Summary", caption, findings, _chart(result, gaps))


def _people(cohort: Cohort) -> str:
    """Name a cohort as a sentence would."""
    if len(cohort.labels) != 1:
        return cohort.name
    ((demographic, label),) = cohort.labels
    if demographic == "race":
        return f"{label.replace('-', ' ').title()} people"
    if demographic == "age":
        return f"people aged {label.replace('under-', 'under ').replace('-plus', ' or more')}"
    return _GENDERS.get(cohort.name, cohort.name)


def _listed(words: Sequence[str], joiner: str = "and") -> str:
    if len(words) > _MOST_NAMED + 1:
        words = [*words[:_MOST_NAMED], f"{len(words) - _MOST_NAMED} more cohorts"]
    return f" {joiner} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _is_large_enough(own: CohortResult, rate: str) -> bool:
    """One unlucky person must not decide what is said of a cohort."""
    if own.rates[rate].interval is None:
        return False
    if rate == "fmr":
        return own.counts.get("subjects", own.counts["impostor_pairs"]) >= FEWEST_SUBJECTS
    return own.rates["fnmr"].is_supported


def _rivals(result: MatcherResult, rate: str) -> dict[str, list[Cohort]]:
    """List the cohorts of each demographic that has two or more to compare."""
    large = (cohort for cohort, own in result.cohorts.items() if _is_large_enough(own, rate))
    return {name: rivals for name, rivals in by_demographic(large).items() if len(rivals) > 1}


def _surely_lowest(errors: Mapping[Cohort, Estimate]) -> tuple[Cohort, float]:
    """Return the cohort whose interval ends lowest, and that end."""
    ends = ((cohort, error.interval[1]) for cohort, error in errors.items() if error.interval)
    return min(ends, key=lambda it: it[1])


def _clear_gaps(result: MatcherResult, rate: str) -> Gaps:
    gaps = {}
    for rivals in _rivals(result, rate).values():
        errors = {cohort: result.cohorts[cohort].rates[rate] for cohort in rivals}
        best, _ = _surely_lowest(errors)
        if worse := [cohort for cohort in rivals if errors[cohort].is_above(errors[best])]:
            gaps[best] = sorted(worse, key=lambda cohort: -(errors[cohort].value or 0))
    return gaps


def _compared(result: MatcherResult, rate: str, gaps: Gaps) -> str:
    """Say for whom an error is clearly more common, and where no difference shows."""

    def share(cohort: Cohort) -> str:
        return round_percent(result.cohorts[cohort].rates[rate].value or 0)

    def figure(cohort: Cohort) -> str:
        return f"{_people(cohort)} ({share(cohort)})"

    unequal = {best.labels[0][0] for best in gaps}
    level = [name for name in _rivals(result, rate) if name not in unequal]
    event, sentences = _EVENTS[rate], []
    if gaps:
        clauses = [
            f"among {_listed([figure(it) for it in worse])} than among {figure(best)}"
            for best, worse in gaps.items()
        ]
        sentences.append(f"{event.capitalize()} more often {', and '.join(clauses)}.")
    if level:
        about = "" if gaps else f" in how often {event}"
        sentences.append(f"There is no clear difference by {_listed(level, 'or')}{about}.")
    overall = result.cohorts[EVERYONE].rates[rate]
    # The other rates over everyone are only what their thresholds were set to give.
    if overall.interval and (rate == "fnmr" or not sentences):
        span = " to ".join(map(round_percent, overall.interval))
        event = "that happens" if sentences else event
        sentences.append(f"Overall, {event} {share(EVERYONE)} of the time (likely {span}).")
    return " ".join(sentences)


def _helped(results: Results, shown: MatcherResult) -> str:
    """Compare each cohort's matcher with the one for everyone, on the cohort's own people."""
    named = {it.name: it for it in results if it.family == shown.family}
    tests = [
        (cohort, named[it.baseline].cohorts[cohort].rates["tar"], it.cohorts[cohort].rates["tar"])
        for it in named.values()
        if it.baseline in named and (cohort := it.trained_on) in it.cohorts
        if _is_large_enough(it.cohorts[cohort], "tar")
    ]
    moves: dict[int, list[str]] = {1: [], -1: [], 0: []}
    sentences = []
    for cohort, before, after in tests:
        way = _direction(before, after, len(tests))
        change = " to ".join(round_percent(1 - (it.value or 0)) for it in (before, after))
        if cohort != EVERYONE:
            moves[way].append(f"{_people(cohort)} ({change})" if way else _people(cohort))
        else:
            effect = {1: f"cut misses from {change}", -1: f"raised misses from {change}"}
            sentences.append(
                f"The matcher for poor photos {effect.get(way, 'made no clear difference')}."
            )
    for way, effect_on in ((1, "cut misses for"), (-1, "raised misses for")):
        if moves[way]:
            sentences.append(f"A matcher of their own {effect_on} {_listed(moves[way])}.")
    if moves[0]:
        subject = "It" if moves[1] or moves[-1] else "A matcher of their own"
        sentences.append(f"{subject} made no clear difference for {_listed(moves[0], 'or')}.")
    if moves[1] or moves[-1]:
        sentences.append("Here each cohort has a threshold of its own.")
    if not any(moves.values()):
        sentences.append("No cohort had a matcher of its own to compare here.")
    return " ".join(sentences)


def _direction(before: Estimate, after: Estimate, tests: int) -> int:
    """Return the sign of a change on the same people, or 0 if its interval holds no change.

    The interval is widened for the number of `tests`, or one of many matchers would win by luck.
    """
    assert before.resampled is not None and after.resampled is not None
    change = (after.value or 0) - (before.value or 0)
    reach = NormalDist().inv_cdf(1 - 0.025 / tests) * np.nanstd(after.resampled - before.resampled)
    is_bounded = all(it.is_supported or (it.interval and it.interval[0]) for it in (before, after))
    return int(np.sign(change)) if is_bounded and abs(change) > reach else 0


def _limits(result: MatcherResult) -> Iterator[str]:
    rivals = by_demographic(result.cohorts)
    singles = [cohort for cohorts in rivals.values() for cohort in cohorts]
    if small := [_people(c) for c in singles if not _is_large_enough(result.cohorts[c], "fnmr")]:
        yield f"Misses are not compared for {_listed(small)}: under {FEWEST_SUBJECTS} were tested."
    if absent := [name for name in ("gender", "race", "age") if len(rivals.get(name, ())) < 2]:
        yield f"There are no cohorts to compare by {_listed(absent, 'or')}."
    yield from islice(_unsettled(result), 1)
    if singles:
        yield "A gap that is not clear may still be real, and the study cannot say what causes one."
    if result.searches:
        yield "facetool's own searches set a threshold for each probe, so their rates will differ."


def _unsettled(result: MatcherResult) -> Iterator[str]:
    """Name large gaps that are not clear, so that "no clear difference" does not reassure."""
    for rate in (it for it in _PANELS if it in result.cohorts[EVERYONE].rates):
        for rivals in _rivals(result, rate).values():
            errors = {cohort: result.cohorts[cohort].rates[rate] for cohort in rivals}
            best, ceiling = _surely_lowest(errors)
            for cohort, error in errors.items():
                if (error.value or 0) > 2 * ceiling and not error.is_above(errors[best]):
                    high, low = (round_percent(it.value or 0) for it in (error, errors[best]))
                    yield (
                        f"It would take more people to tell whether {_EVENTS[rate]} more often "
                        f"among {_people(cohort)} ({high} here) than {_people(best)} ({low})."
                    )


def _chart(result: MatcherResult, gaps: Mapping[str, Gaps]) -> IntervalChart:
    """Draw everyone, and the cohorts that a sentence names or that are largest."""
    own = result.cohorts
    worse = {rate: {c for it in found.values() for c in it} for rate, found in gaps.items()}
    named = {c for rate, found in gaps.items() for c in (*found, *worse[rate])}
    every = [cohort for cohort in own if len(cohort.labels) == 1]
    # The interval of a handful of people would stretch the axis until no other could be read.
    singles = [c for c in every if any(_is_large_enough(own[c], rate) for rate in gaps)]
    first = sorted(singles, key=lambda c: (c not in named, -own[c].counts["impostor_pairs"]))
    cohorts = [EVERYONE, *(cohort for cohort in singles if cohort in first[:_MOST_ROWS])]

    def mark(cohort: Cohort, rate: str) -> Mark | None:
        found = own[cohort].rates[rate]
        if found.value is None or found.interval is None:
            return None
        return Mark(found.value, *found.interval, round_percent(found.value), cohort in worse[rate])

    def row(cohort: Cohort) -> str:
        size = own[cohort].counts.get("subjects")
        return f"{cohort.name} ({size:,})" if size else cohort.name

    caption = (
        "Further left is better. A line spans the 95% interval, and a diamond marks a cohort that "
        "is clearly worse off than another. A cohort's people are paired only with each other."
    )
    if "subjects" in own[EVERYONE].counts:
        caption += " Brackets count people."
    if undrawn := len(every) + 1 - len(cohorts):
        caption += f" The tables have {counted(undrawn, 'smaller cohort')}."
    panels = {_PANELS[rate]: [mark(cohort, rate) for cohort in cohorts] for rate in gaps}
    groups = [next(iter(dict(cohort.labels)), "") for cohort in cohorts]
    return IntervalChart("Errors by cohort", caption, [*map(row, cohorts)], groups, panels)
