"""facetool: a desktop workstation for face examiners. `Workspace` is the way in."""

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

__all__ = [
    "CheckRates", "Edit", "FacetoolError", "Job", "Mark", "Observation", "Opinion", "Probe",
    "StudyOptions", "Tags", "TrainingOptions", "Workspace",
]  # fmt: skip
