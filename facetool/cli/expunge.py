"""`facetool gallery expunge`."""

from typing import Annotated

import typer

from facetool.cli.command import Call
from facetool.cli.options import argument, option
from facetool.cli.output import agrees, say, warn
from facetool.errors import FacetoolError
from facetool.workspace.expunging.plan import Expunction, Passage


def expunge(
    call: Call,
    subject: Annotated[str, argument("Any of the subject's IDs.")],
    redact: Annotated[list[int] | None, option("N", "Redact this passage too; repeatable.")] = None,
    keep: Annotated[list[int] | None, option("N", "Leave this passage; repeatable.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete a subject for good, after listing their cases and the passages that may name them."""
    opened = call.open(create=False)
    plan = opened.plan_expunge(subject)
    tell = warn if call.as_json else say
    tell(*plan.describe())
    chosen = None
    if not plan.is_blocked:  # A blocked removal is refused below, with the reason.
        choices = _choices(plan, redact or [], keep or [])
        for number, (passage, is_chosen) in enumerate(choices.items(), 1):
            verb = "Redact" if is_chosen else "Keep"
            tell(f"Passage {number}. {verb}: {passage.excerpt} ({passage.place})")
        if not yes:
            choices = _ask(choices)
        chosen = [passage for passage, is_chosen in choices.items() if is_chosen]
    done = opened.expunge(subject, chosen)
    remaining = (f"Remains: {line}" for line in done.remaining)
    call.show(done, f"Expunged {subject}.", remaining)


def _choices(plan: Expunction, redact: list[int], keep: list[int]) -> dict[Passage, bool]:
    for number in (*redact, *keep):
        if not 1 <= number <= len(plan.passages):
            raise FacetoolError(f"there is no passage {number}, so nothing was removed.")
    return {
        it: number not in keep and (it.is_default or number in redact)
        for number, it in enumerate(plan.passages, 1)
    }


def _ask(choices: dict[Passage, bool]) -> dict[Passage, bool]:
    if choices and agrees("Choose passage by passage?"):
        choices = {it: agrees(f"Redact {it.excerpt}?", on) for it, on in choices.items()}
    if not agrees("Expunge for good?"):
        raise FacetoolError("nothing was removed. Confirm at the prompt, or give --yes.")
    return choices
