"""Where the false match rates that a workspace tells its user come from."""

from collections.abc import Sequence

from facetool import Workspace
from facetool.intake.record import Record
from facetool.matching.calibration import Calibration


def stated_calibrations(workspace: Workspace, records: Sequence[Record]) -> list[Calibration]:
    """For each record as the probe, under `auto`."""
    # What a score means depends on the tags and not on the face, so one photo serves for all.
    probe = workspace.open_probe(records[0].path, "central")
    found = {}
    for tags in {record.tags for record in records}:
        calibration = workspace.verify(probe, probe, tags).meaning.impostor
        if calibration is None:
            raise RuntimeError(f"no false match rate is stated for a probe with {tags}")
        found[tags] = calibration
    return [found[record.tags] for record in records]
