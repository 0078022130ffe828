"""Grouping faces by person, as pure functions of templates and a matcher."""

from facetool.groups.clustering.constraints import Appearance, Decisions
from facetool.groups.clustering.grouping import Clustering, cluster_faces, member_certainty
from facetool.groups.clustering.space import check_can_group
from facetool.groups.clustering.suggestions import Suggestion, suggest

__all__ = [
    "Appearance",
    "Clustering",
    "Decisions",
    "Suggestion",
    "check_can_group",
    "cluster_faces",
    "member_certainty",
    "suggest",
]
