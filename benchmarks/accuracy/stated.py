"""The scores at which a workspace tells its user a given false match rate."""

from collections.abc import Sequence

import numpy as np

from facetool.intake.record import Record
from facetool.workspace.api import Workspace


def stated_thresholds(workspace: Workspace, records: Sequence[Record], rate: float) -> np.ndarray:
    """For each record as the probe, under `auto`. Infinite where so rare a rate is never stated."""
    # What a score means depends on the tags and not on the face, so one photo serves for all.
    probe = workspace.open_probe(records[0].path, "central")
    thresholds = {}
    for tags in {record.tags for record in records}:
        calibration = workspace.verify(probe, probe, tags).meaning.impostor
        if calibration and calibration.lowest_rate <= rate:
            thresholds[tags] = calibration.threshold(rate)
    return np.array([thresholds.get(record.tags, np.inf) for record in records])
