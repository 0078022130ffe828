"""A case's reference, requester, legal authority, assignee and review-by date."""

from datetime import date

from facetool.audit.events.cases import CaseDetails
from facetool.errors import FacetoolError
from facetool.intake.dates import read_day

LABELS = {
    "reference": "Reference",
    "requester": "Requester",
    "authority": "Legal authority",
    "assignee": "Assignee",
    "review_by": "Review by",
}
_LONGEST = 200


def changed(details: CaseDetails, typed: dict[str, str | date | None]) -> CaseDetails:
    """Return the details with each typed value in place. None keeps one, and "" clears it."""
    values: dict[str, str | None] = {}
    for name, value in typed.items():
        if name not in LABELS:
            raise FacetoolError(f"'{name}' is not one of: {', '.join(LABELS)}.")
        if value is not None:
            values[name] = text = " ".join(str(value).split())
            if len(text) > _LONGEST or not text.isprintable():
                raise FacetoolError(f"{LABELS[name]} takes up to {_LONGEST} printable characters.")
    if (day := values.get("review_by")) is not None:
        values["review_by"] = read_day(day).isoformat() if day else None
    return CaseDetails.model_validate(vars(details) | values)


def detail_lines(details: CaseDetails) -> list[tuple[str, str]]:
    """Return the label and the value of each detail that is set."""
    return [(label, value) for name, label in LABELS.items() if (value := getattr(details, name))]
