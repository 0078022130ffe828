"""Everything that the audit log can record, as one pydantic model for each kind of event."""

# Defining an event registers it, and the log must know them all before it reads any.
from facetool.audit.events import cases, gallery, groups, models, searches, watching, workspace  # noqa: F401
