"""`facetool gallery duplicates`, `gallery different` and `case leads`."""

from typing import Annotated

from facetool.cli.command import Call
from facetool.cli.options import argument
from facetool.cli.output import Table, terminal_job
from facetool.enrolment.outcome import Enrolment
from facetool.wording import LEAD_NOTICE

_TO_SEE_A_LEAD = "`facetool case again CASE --probe N` lists the candidates."
_TO_DECIDE = (
    "Compare each pair by eye. `facetool gallery merge` joins two records, and "
    "`facetool gallery different` records that they are two people."
)


def duplicates(call: Call) -> None:
    """List the pairs of records that are probably one person."""
    with terminal_job() as job:
        found = call.open().duplicates.find(job)
    rows = ((*(photo.title for photo in it.photos), f"{it.score:.2f}") for it in found)
    lines = (Table(("Older record", "Newer record", "Score"), rows), _TO_DECIDE, LEAD_NOTICE)
    result = {"notice": LEAD_NOTICE, "duplicates": [it.to_dict() for it in found]}
    call.show(result, *(lines if found else ["No two records stand out as one person."]))


def different(
    call: Call,
    one: Annotated[str, argument("A subject's ID.")],
    other: Annotated[str, argument("The other's ID.")],
) -> None:
    """Record that two subjects are different people, so that they are not listed as duplicates."""
    call.open().duplicates.tell_apart(one, other)
    call.show({"different": [one, other]}, f"Recorded that {one} and {other} are different people.")


def leads(call: Call) -> None:
    """List the new enrolments that stand out for unsolved probes, until each is searched again."""
    with terminal_job() as job:
        found = call.open().unsolved.new_leads(job)
    rows = ((it.case, it.probe, it.subject or "(blind)") for it in found)
    lines = (Table(("Case", "Probe", "Subject"), rows), _TO_SEE_A_LEAD, LEAD_NOTICE)
    result = {"notice": LEAD_NOTICE, "new_leads": [it.to_dict() for it in found]}
    call.show(result, *(lines if found else ["There are no new leads."]))


def alert_lines(result: Enrolment) -> list[str]:
    """Say what an enrolment's photos resemble, and what to do about it."""
    lines = result.alerts()
    if result.new_leads:
        lines.append(_TO_SEE_A_LEAD)
    return [*lines, _TO_DECIDE] if result.duplicates else lines
