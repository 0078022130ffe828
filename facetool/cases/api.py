"""`Workspace.cases`: keeping cases, searching within them and adjudicating, as one object."""

from facetool.cases.opinions import CaseAdjudicating
from facetool.cases.searching import CaseSearching, CaseSearchResult

__all__ = ["CaseSearchResult", "Cases"]


class Cases(CaseSearching, CaseAdjudicating):
    """A case is named by its name, and every view of it is the current examiner's."""
