"""`facetool verify`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from facetool.cli import options
from facetool.cli.cases import show_case_probe
from facetool.cli.command import Call
from facetool.cli.options import argument, option
from facetool.cli.output import terminal_job
from facetool.cli.searching import ImageOption, basis_lines, tags_of
from facetool.imaging.edit import Edit
from facetool.matching.selection import AUTO
from facetool.search.results import Verification
from facetool.wording import LEAD_NOTICE


def verify(
    call: Call,
    a: Annotated[Path, argument("The questioned photo, which the tags describe.")],
    typed: options.TagOptions,
    b: Annotated[Path | None, argument("The reference photo, unless --subject is given.")] = None,
    subject: Annotated[
        str | None, option("ID", "Compare with this subject's latest photo.")
    ] = None,
    case: Annotated[str | None, option("NAME", "Add it to this case, as an examination.")] = None,
    matcher: options.MatcherOption = AUTO,
    face: options.FaceOption = None,
    eyes_a: Annotated[Any, options.eyes_option("Mark the eyes in A.")] = None,
    eyes_b: Annotated[Any, options.eyes_option("Mark the eyes in B.")] = None,
    stretch: options.StretchOption = None,
    image_a: ImageOption = None,
    image_b: ImageOption = None,
) -> None:
    """Score one pair of photos. --stretch applies to A."""
    if (b is None) == (subject is None):
        raise typer.BadParameter("give either a second photo or --subject", param_hint="B")
    opened = call.open()
    first = opened.open_probe(a, face, eyes_a, Edit(stretch=stretch or 1.0), image=image_a)
    second = b and opened.open_probe(b, face, eyes_b, image=image_b)
    tags = tags_of(first, typed)
    with terminal_job() as job:
        if case is None:
            second = second or opened.open_subject(subject or "")
            result = opened.verify(first, second, tags, matcher=matcher, job=job)
            call.show(result, _verification_lines(result))
            return
        examine = partial(opened.cases.examine, subject=subject, matcher=matcher, job=job)
        found = examine(case, first, second, tags)
    if found.result is None:
        show_case_probe(call, found.case, found.probe)
        return
    number, key = found.probe.number, found.probe.candidates[0].key
    where = f"Recorded as probe {number} of case {found.case.name}. The reference's key is {key}."
    facts = found.to_dict() | {"probe_number": number, "key": key}
    call.show(facts, where, "", _verification_lines(found.result))


def _verification_lines(result: Verification) -> Iterator[object]:
    yield from basis_lines(result)
    yield f"Against: {result.other.photo.name}"
    yield f"Its quality: {result.other.quality.warning or result.other.quality.summary}"
    yield from ("", f"Score {result.score:.2f}")
    yield from filter(None, (result.meaning.describe_rate(), result.meaning.ratio))
    yield from (*result.notes, "", LEAD_NOTICE)
