"""facetool: a desktop workstation for face examiners. `Workspace` is the way in."""

from facetool.errors import FacetoolError
from facetool.job import Job
from facetool.tags import Tags
from facetool.workspace.api import Workspace

__all__ = ["FacetoolError", "Job", "Tags", "Workspace"]
