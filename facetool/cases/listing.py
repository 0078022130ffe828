"""The list of cases. Each row is verified, but a case is folded only when it has changed."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from facetool.audit.chain import AlteredRecordError, parsing
from facetool.audit.events.cases import CaseDetails, Described
from facetool.cases.folding import build_case
from facetool.cases.states import State, states_of
from facetool.cases.store import CaseStore, folded_name
from facetool.errors import FacetoolError, FileError
from facetool.job import Job

HEADERS = ("Case", "State", "Probes", "Reference", "Assignee", "Review by")
_NO_DETAILS = CaseDetails()
_SEAL = "SELECT seal, progress FROM case_seals WHERE case_id = ?"
_LAST_DESCRIBED = "number = (SELECT max(number) FROM audit WHERE case_id = ? AND action = ?)"


@dataclass(frozen=True)
class CaseSummary:
    """A case's row in the list of cases."""

    name: str
    status: str = ""
    probes: int = 0
    states: Sequence[State] = ()
    details: CaseDetails = _NO_DETAILS

    @cached_property
    def states_text(self) -> str:
        kinds = (it for it in ("blind", "review copy") if it in self.status)
        return ", ".join([*self.states, *kinds])

    @cached_property
    def details_text(self) -> str:
        it = self.details
        parts = (it.reference, it.assignee, it.review_by and f"by {it.review_by}")
        return " · ".join(filter(None, parts))

    def fits(self, state: str | None, words: str = "") -> bool:
        """Whether it is in the state, and has each word in its name or details."""
        text = " ".join(filter(None, [self.name, *vars(self.details).values()])).casefold()
        has_words = all(word in text for word in words.casefold().split())
        return has_words and (state is None or state in self.states)

    def cells(self) -> tuple[object, ...]:
        """Return its row under `HEADERS`."""
        it = self.details
        return (
            self.name,
            self.states_text,
            self.probes,
            it.reference,
            it.assignee,
            it.review_by or "",
        )

    def to_dict(self) -> dict[str, Any]:
        own = {"name": self.name, "status": self.status, "probes": self.probes}
        return own | {"states": list(self.states)} | self.details.model_dump()


def summaries(store: CaseStore, names: Sequence[str], job: Job) -> list[CaseSummary]:
    """Sum up these cases. One that fails to verify is `damaged`."""
    rows, folded = [], list[tuple[str, str, str]]()
    for done, name in enumerate(names):
        job.report("Listing the cases", done, len(names))
        try:
            rows.append(_summary(store, name, folded))
        except AlteredRecordError:
            rows.append(CaseSummary(name, State.DAMAGED.value, 0, [State.DAMAGED]))
    if folded and not store.database.is_read_only:
        # It only saves time, so a busy or full workspace goes without.
        with suppress(FileError), store.database.writing_if_free():
            query = "UPDATE case_seals SET progress = ? WHERE case_id = ? AND seal = ?"
            for row in folded:
                store.database.rows(query, *row)
    return rows


def parse_state(text: str) -> State:
    """Read a state as it is typed, in any letter case and with hyphens for spaces."""
    try:
        return State(" ".join(text.lower().replace("-", " ").replace("_", " ").split()))
    except ValueError:
        raise FacetoolError(f"'{text}' is not one of: {', '.join(State)}.") from None


def _summary(store: CaseStore, name: str, folded: list[tuple[str, str, str]]) -> CaseSummary:
    database, audit = store.database, store.audit
    with database.reading():
        case_id = store.id_of(name)
        audit.require_case_sound(case_id)
        seal, progress = next(iter(database.rows(_SEAL, case_id)), (None, None))
        if progress is None:
            case = build_case(store.entries(name))
            progress = json.dumps([case.name, case.status, len(case.probes), states_of(case)])
            folded.append((progress, case_id, seal or ""))
        described = audit.where(_LAST_DESCRIBED, case_id, Described.action)
    with parsing(database, f"the state of case {name}"):
        opened_as, status, probes, stored = json.loads(progress)
        states = list(map(State, stored))
    if folded_name(opened_as) != folded_name(name):
        raise AlteredRecordError.of(database, f"case {name} has been renamed")
    details = described[0].event.details if described else _NO_DETAILS
    if State.OPEN in states and details.review_by and details.review_by < str(date.today()):
        states.append(State.OVERDUE)
    return CaseSummary(opened_as, status, probes, states, details)
