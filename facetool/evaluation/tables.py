"""The evaluation's tables, which say what each figure can support. A table may have no rows."""

from collections.abc import Iterator, Mapping, Sequence

from facetool.evaluation.calibrated import STATED_RATES
from facetool.evaluation.estimates import Estimate, round_percent
from facetool.evaluation.figures import Table
from facetool.evaluation.measuring import CohortResult, MatcherResult
from facetool.intake.score_table import Words
from facetool.matching.cohorts import by_demographic
from facetool.rates.rate import Rate
from facetool.tags import EVERYONE, Cohort, slug

Results = Sequence[MatcherResult]
_READING = "Brackets hold 95% intervals. A * marks a rough figure, from few people or few errors."
_FOUND = "How often two photos of one person are matched (the true accept rate, TAR)"
_COUNTS = {
    "subjects": "Test subjects",
    "photos": "Photos",
    "genuine_pairs": "Same-person pairs",
    "impostor_pairs": "Different-people pairs",
    "failed_to_compare": "Failed to compare",
}
_RATES = {
    "tar": "Same person found (TAR)",
    "fmr": "Different people matched (FMR)",
    "fnmr": "Same person missed (FNMR)",
}
_THRESHOLDS = "Found is at the cohort's own threshold; matched and missed are at the shared one."


def one_in(far: float) -> str:
    """Write a false accept rate as odds: `1 in 1,000`."""
    return f"1 in {1 / far:,.{0 if far <= 0.1 else 1}f}".removesuffix(".0")


def general(results: Results) -> list[MatcherResult]:
    """Return the results of the matchers meant for everyone, or all if there are none such."""
    return [result for result in results if result.trained_on in (None, EVERYONE)] or [*results]


def by_training_cohort(results: Results) -> dict[str | None, dict[Cohort, MatcherResult]]:
    """Index the results of single matchers by family, and then by what they were trained on."""
    return {
        family: {r.trained_on: r for r in results if r.family == family and r.trained_on}
        for family in dict.fromkeys(result.family for result in results)
    }


def source_label(cohort: Cohort, words: Words) -> str:
    """Name a cohort in the source table's own words."""
    return "+".join(words.get(pair, pair[1]) for pair in cohort.labels) or cohort.name


def sizes(results: Results, training: Mapping[Cohort, int], words: Words) -> Table:
    """Tabulate the subjects, photos and pairs of each cohort (the paper's Table I)."""
    # The matchers of a manifest share its photos; those of a score table each have their own pairs.
    shown = results[:1] if results[0].searches else results
    first = results[0].cohorts[EVERYONE]
    records = []
    for result in shown:
        for cohort, own in result.cohorts.items():
            record = {"Matcher": result.name} if len(shown) > 1 else {}
            record["Cohort"] = cohort.name
            if any(label != slug(word) for (_, label), word in words.items()):
                record["In the source"] = source_label(cohort, words)
            if training:
                record["Training subjects"] = f"{training.get(cohort, 0):,}"
            for name in filter(first.counts.__contains__, _COUNTS):
                record[_COUNTS[name]] = f"{own.counts[name]:,}"
            if "failed_to_enrol" in own.rates:
                record["Failed to enrol"] = str(own.rates["failed_to_enrol"])
            records.append(record)
    caption = "Both sides of a pair are in the cohort."
    if "age" in by_demographic(results[0].cohorts):
        caption += " An age where two bands meet counts in the older one."
    if "failed_to_enrol" in first.rates:
        caption += f" {_READING}"
    rows = [list(record.values()) for record in records]
    return Table("Table I. The size of each cohort", caption, list(records[0]), rows)


def summary(results: Results, far: float) -> Table:
    """Tabulate the main error rates, for the command line."""
    rows = [[name, cohort.name, *_cells(own, *_RATES)] for name, cohort, own in _relevant(results)]
    headers = ["Matcher", "Cohort", *_RATES.values()]
    return Table(f"Error rates at {_far(far)}", f"{_THRESHOLDS} {_READING}", headers, rows)


def accuracy(results: Results, far: float) -> Table:
    """Tabulate each general matcher's true accept rate in each cohort (the paper's Table II)."""
    shown = general(results)
    cohorts = dict.fromkeys(cohort for result in shown for cohort in result.cohorts)
    rows = [[cohort.name, *(_tar(result, cohort) for result in shown)] for cohort in cohorts]
    caption = f"{_FOUND}, with a threshold set for each cohort. {_READING}"
    if auto := next((result.name for result in shown if result.is_auto), None):
        caption += f" Under {auto}, each probe gets the matcher that a search would choose for it."
    headers = ["Cohort", *(result.name for result in shown)]
    return Table(f"Table II. Same person found, at {_far(far)}", caption, headers, rows)


def grids(results: Results, far: float) -> Iterator[Table]:
    """Tabulate training cohort (rows) by test cohort (columns), by family and demographic."""
    for family, trained in by_training_cohort(results).items():
        for demographic, tested in by_demographic(results[0].cohorts).items():
            own = by_demographic(trained).get(demographic, [])
            rows = [
                [trained[c].name, "all, balanced" if c == EVERYONE else c.name]
                + [_tar(trained[c], cohort) for cohort in tested]
                for c in (EVERYONE, *own)
                if c in trained
            ]
            if own:
                headers = ["Matcher", "Trained on", *(f"Tested on {c.name}" for c in tested)]
                title = f"Table II, continued. {family} trained and tested by {demographic}"
                yield Table(title, f"{_FOUND}, at {_far(far)}. {_READING}", headers, rows)
        rows = [
            [result.name, _tar(result, cohort), _tar(trained[EVERYONE], cohort)]
            for cohort, result in trained.items()
            if len(cohort.labels) > 1 and EVERYONE in trained
        ]
        title = f"Table II, continued. {family} trained and tested on intersections"
        headers = ["Matcher", "On its own cohort", "The balanced matcher there"]
        yield Table(title, f"{_FOUND}, at {_far(far)}.", headers, rows)


def shared_threshold(results: Results, far: float) -> Table:
    """Tabulate each cohort's errors at a threshold that is set over all pairs."""
    limits = {result.name: _limit(result) for result in results}
    rows = [
        [name, limits[name], cohort.name, *_cells(own, "fmr", "fnmr")]
        for name, cohort, own in _relevant(general(results))
    ]
    caption = (
        f"A deployed matcher has one threshold, here set for {_far(far)} over all pairs. It shows "
        f"gaps that a threshold for each cohort hides. {_READING}"
    )
    headers = ["Matcher", "Accepts", "Cohort", _RATES["fmr"], _RATES["fnmr"]]
    return Table("Errors at one shared threshold", caption, headers, rows)


def gaps(results: Results) -> Table:
    """Tabulate the worst and best cohort of each demographic, for each kind of error."""
    rows = []
    for result in general(results):
        for demographic, rate, gap in result.gaps():
            errors = {c.name: own.rates[rate].value for c, own in result.cohorts.items()}
            ends = [
                f"{name}, {round_percent(errors[name] or 0)}" if name else "all equal"
                for name in (gap.worst, gap.best)
            ]
            ratio = f"{gap.ratio:.2f}{'' if gap.is_supported else ' *'}" if gap.ratio else ""
            spread = ["yes" if gap.is_clear else "no", ratio, f"{gap.gini:.2f}"]
            rows.append([result.name, _RATES[rate], demographic, *ends, *spread])
    caption = (
        "Among the cohorts large enough to compare. A gap is clear if the two intervals do not "
        "overlap. Unevenness is 0 for equal rates, and 1 if one cohort has every error. There is "
        "no ratio if the best cohort had no error, and a * if it had few."
    )
    headers = ["Matcher", "Error", "By", "Worst", "Best", "Clear", "Ratio", "Unevenness (Gini)"]
    return Table("How unevenly the errors fall", caption, headers, rows)


def matched(results: Results, far: float) -> Table:
    """Tabulate the error rates of subsamples that are alike in the other demographics."""
    rows = [
        [
            name,
            cohort.name,
            f"{own.counts['matched_subjects']:,} of {own.counts['subjects']:,}",
            *_cells(own, "tar", *(f"matched_{rate}" for rate in _RATES)),
        ]
        for name, cohort, own in _relevant(results)
        if "matched_tar" in own.rates
    ]
    caption = (
        "Subjects are drawn at random, so that the cohorts of a demographic have the "
        "same size and the same mix of gender, race and age otherwise. Cohorts too small to match "
        f"are left out. {_THRESHOLDS} {_READING}"
    )
    headers = [
        "Matcher",
        "Cohort",
        "Subjects",
        "Found, among all",
        "Found",
        "Falsely matched",
        "Missed",
    ]
    return Table(f"With the other demographics alike, at {_far(far)}", caption, headers, rows)


def searches(results: Results) -> Iterator[Table]:
    """Tabulate rank 1, FPIR and FNIR. A score table has no searches."""
    if not (searched := results[0].searches):
        return
    rows = [
        [name, cohort.name, *_cells(own, "rank1", "fpir", "fnir")]
        for name, cohort, own in _relevant(results)
    ]
    caption = (
        f"One probe a person searches one photo each of all {searched.gallery_size:,}. A "
        "stranger is raised if, with the right person taken out, someone passes a threshold that "
        "is set for 5% of all searches. The right person is missed unless they are both first and "
        f"above it. {_READING}"
    )
    headers = ["Matcher", "Probes", "Right person first", "Stranger raised (FPIR)", "Missed (FNIR)"]
    yield Table("Searches, with and without the right person enrolled", caption, headers, rows)


def calibration(results: Results) -> Table:
    """Tabulate Cllr, and the observed false match rate at each stated one."""
    rows = [
        [name, cohort.name, f"{check.cllr:.2f}", *map(_odds, check.observed.values())]
        for name, cohort, own in _relevant(results)
        if (check := own.calibration)
    ]
    caption = (
        "How often a cohort's unrelated people are given each rate or a rarer one in a 1:1 "
        "comparison, with these subjects as the gallery. The cost (Cllr) says how far the "
        "matcher's weight of evidence misleads: 0 is perfect, and 1 is no better than silence."
    )
    headers = ["Matcher", "Cohort", "Cost", *(f"Stated {one_in(r)}" for r in STATED_RATES)]
    return Table("Stated against observed false match rates", caption, headers, rows)


def _relevant(results: Results) -> Iterator[tuple[str, Cohort, CohortResult]]:
    """Yield a cohort matcher's own cohort, and any other's everyone and single labels."""
    shown = {result.name for result in general(results)}
    for result in results:
        for cohort, own in result.cohorts.items():
            if cohort == result.trained_on or (result.name in shown and len(cohort.labels) < 2):
                yield result.name, cohort, own


def _cells(own: CohortResult, *rates: str) -> list[str]:
    return [str(own.rates[rate]) for rate in rates]


def _tar(result: MatcherResult, cohort: Cohort) -> str:
    return str(result.cohorts[cohort].rates["tar"]) if cohort in result.cohorts else "no pairs"


def _far(far: float) -> str:
    return f"{one_in(far)} false matches ({far * 100:g}% FAR)"


def _limit(result: MatcherResult) -> str:
    if result.threshold is None:
        return "nothing"
    return f"{'distance <=' if result.is_distance else 'score >='} {result.threshold:.7g}"


def _odds(rate: Estimate) -> str:
    odds = Rate(rate.value, False).odds if rate.value else "none"
    return f"{odds} ({Rate(rate.interval[1], True).odds}) *" if rate.interval else odds
