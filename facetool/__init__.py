"""facetool: a desktop workstation for face examiners. `Workspace` is the way in."""

import importlib
from typing import TYPE_CHECKING

__all__ = [
    "CheckRates", "Edit", "FacetoolError", "Job", "Mark", "Observation", "Opinion", "Probe",
    "StudyOptions", "Tags", "TrainingOptions", "Workspace",
]  # fmt: skip
_MODULES = {
    "CheckRates": "search.documents", "Edit": "imaging.edit", "FacetoolError": "errors",
    "Job": "job", "Mark": "audit.events.opinion", "Observation": "audit.events.opinion",
    "Opinion": "audit.events.opinion", "Probe": "extraction.probe",
    "StudyOptions": "evaluation.options", "Tags": "tags", "TrainingOptions": "models.training",
    "Workspace": "workspace.api",
}  # fmt: skip

if TYPE_CHECKING:
    from facetool.audit.events.opinion import Mark, Observation, Opinion
    from facetool.errors import FacetoolError
    from facetool.evaluation.options import StudyOptions
    from facetool.extraction.probe import Probe
    from facetool.imaging.edit import Edit
    from facetool.job import Job
    from facetool.models.training import TrainingOptions
    from facetool.search.documents import CheckRates
    from facetool.tags import Tags
    from facetool.workspace.api import Workspace
else:

    def __getattr__(name: str) -> object:
        """Import on first use, since a worker process needs only half of the program."""
        if name not in _MODULES:
            raise AttributeError(f"module 'facetool' has no attribute {name!r}")
        return getattr(importlib.import_module(f"facetool.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
