"""`facetool search`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

from facetool.cli import options
from facetool.cli.cases import share_lines, show_case_probe
from facetool.cli.command import Call
from facetool.cli.options import argument, option
from facetool.cli.output import Table, terminal_job, warn
from facetool.cli.probes import VideoOptions, search_batch
from facetool.extraction.probe import Probe
from facetool.imaging.quality import describe_flaws
from facetool.intake.video import is_video
from facetool.matching.selection import AUTO, MatcherChoice
from facetool.rates.rate import FPIR_HEADING
from facetool.search.pool import MOST_POOLED, choice_for_others, distinct
from facetool.search.query import DEFAULT_TOP, MAX_CANDIDATES
from facetool.search.rank_changes import RankChanges
from facetool.search.results import Candidate, Scored, SearchResult
from facetool.tags import Tags
from facetool.wording import LEAD_NOTICE

_PROBES = "A photo, transaction or video. With several, or a folder, each is its own search."
_IMAGE = "Which page of a TIFF, photo of a PDF, or face image of a transaction."
_WITH = f"Another photo of the same person. Repeat it for up to {MOST_POOLED} in all."
ImageOption = Annotated[int | None, option("N", _IMAGE, min=1)]


def search(
    call: Call,
    probes: Annotated[list[Path], argument(_PROBES, metavar="PROBE...")],
    typed: options.TagOptions,
    more: Annotated[list[Path] | None, typer.Option("--with", metavar="PHOTO", help=_WITH)] = None,
    matcher: Annotated[str, option("NAME", "auto, a name from `models list`, or all.")] = AUTO,
    top: Annotated[
        int, typer.Option(min=1, max=MAX_CANDIDATES, help="How many candidates to list.")
    ] = DEFAULT_TOP,
    face: options.FaceOption = None,
    eyes: Annotated[Any, options.eyes_option("Mark the eyes, in pixels.")] = None,
    *,
    edits: options.EditOptions,
    video: VideoOptions,
    image: ImageOption = None,
    case: Annotated[str | None, option("NAME", "Record it in this case.")] = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Rank the gallery's subjects against a photo or a video, or against each of many."""
    edit, probe = edits.edit(), probes[0]
    if len(probes) > 1 or probe.is_dir():
        all_ranks = MatcherChoice.parse(matcher).wants_all_ranks
        for_one = {"--with": more, "--eyes": eyes, "--image": image, "--matcher all": all_ranks}
        options.refuse_given(for_one | video.given, "it is for one probe at a time")
        search_batch(call, scheduler, probes, typed, case, matcher, top, face, edit)
        return
    if is_video(probe):
        options.refuse_given({"--image": image}, "it is not for a video")
        video.check(face, eyes)
        opened = call.open(scheduler)
        chosen, *frames = video.stills(opened, probe, face, eyes, edit)
    else:
        options.refuse_given(video.given, "it is for a video")
        opened = call.open(scheduler)
        chosen, frames = opened.open_probe(probe, face, eyes, edit, image=image), []
    tags = tags_of(chosen, typed)
    warn(chosen.quality.warning)
    if chosen.needed_stretch:
        warn(f"To undo the squeeze, search again with about --stretch {chosen.needed_stretch:g}.")
    others = (opened.open_probe(it, choice_for_others(face)) for it in more or ())
    stills = list(distinct(chain([chosen], frames, others)))
    with terminal_job() as job:
        if case is None:
            result = opened.search(stills, tags, matcher=matcher, top=top, job=job)
        else:
            found = opened.cases.search(case, stills, tags, matcher=matcher, top=top, job=job)
            if found.result is None:
                show_case_probe(call, found.case, found.probe)
                return
            result = found.result
        wants_all_ranks = MatcherChoice.parse(matcher).wants_all_ranks
        changes = opened.rank_changes(result, job) if wants_all_ranks else None
    ranks = changes.to_dict() if changes else {}
    call.show(result.to_dict() | ranks, search_lines(result, changes))


def tags_of(probe: Probe, typed: options.TagOptions) -> Tags:
    """Lay the typed tags over those that the probe's transaction states."""
    warn(probe.transaction)
    return typed.over(probe.tags)


def search_lines(result: SearchResult, changes: RankChanges | None = None) -> Iterator[object]:
    """Yield the lines and tables that print a search, and its ranks under every matcher."""
    yield from basis_lines(result)
    yield f"Gallery: {result.gallery_subjects:,} subjects, {result.gallery_photos:,} photos"
    yield from share_lines(result.photos)
    yield from ("", f"{result.verdict}. {result.explanation}", "")
    headers = ("Rank", "Subject", "Score", FPIR_HEADING, "False match rate", "Photo")
    yield Table(headers, map(_candidate_row, result.candidates))
    if any(candidate.rate for candidate in result.candidates):
        yield from ("", "False match rate: this gallery's unrelated subjects who score as high.")
    if result.stands_out:
        yield "* Stands out."
    if changes:
        by_subject = ([s, *(r.get(s, "-") for r in changes.ranks.values())] for s in changes.photos)
        yield from ("", "Rank under each matcher:", Table(("Subject", *changes.ranks), by_subject))
    yield from ("", *result.notes, result.history_text, LEAD_NOTICE)


def _candidate_row(it: Candidate) -> tuple[object, ...]:
    rank, rate = f"{it.rank} *" if it.stands_out else it.rank, it.rate.odds if it.rate else ""
    own = "the probe's own file" if it.is_probe_file else None
    photo = ": ".join(filter(None, [it.photo.source.name, own, describe_flaws(it.flaws)]))
    return rank, it.photo.title, f"{it.score:.2f}", it.fpir_text, rate, photo


def basis_lines(result: Scored) -> Iterator[str]:
    """Yield the lines that name a comparison's probe and matcher."""
    look = result.probe.edit.look_text
    yield f"Probe: {result.probe.photo.name} ({result.tags}){f', {look}' if look else ''}"
    yield f"Quality: {result.probe.quality.warning or result.probe.quality.summary}"
    yield f"Matcher: {result.matcher.name}, version {result.matcher.version[:12]}. {result.reason}"
