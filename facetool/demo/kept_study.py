"""Keep the demo's study in its workspace, as plain data, so that it is measured only once."""

import dataclasses
import json
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from facetool.errors import FileError
from facetool.evaluation.calibrated import CalibrationCheck
from facetool.evaluation.estimates import Estimate
from facetool.evaluation.figures import Pictures
from facetool.evaluation.identification import Searches
from facetool.evaluation.measuring import CohortResult, MatcherResult
from facetool.evaluation.result import Evaluation
from facetool.files import replacing
from facetool.intake.record import Failure
from facetool.tags import Cohort

_PARTS = (
    Evaluation, MatcherResult, CohortResult, Estimate, CalibrationCheck, Searches, Pictures,
    Failure, Cohort,
)  # fmt: skip
_PART_NAMED: dict[str, type] = {it.__name__: it for it in _PARTS}
_CONTAINER_NAMED: dict[str, type] = {it.__name__: it for it in (list, tuple, dict)}


def keep_study(study: Evaluation, path: Path) -> None:
    """Write a study as a JSON outline beside its arrays. A full disk only costs the next start."""
    arrays: list[np.ndarray] = []
    outline = json.dumps(_outline(study, arrays)).encode()
    with suppress(FileError), replacing(path) as file:
        np.savez(file, *arrays, outline=np.frombuffer(outline, np.uint8))


def kept_study(path: Path) -> Evaluation | None:
    """Read a study back, or return None if the file is missing, damaged or of other code."""
    unusable = (OSError, EOFError, zipfile.BadZipFile, LookupError, TypeError, ValueError)
    with suppress(*unusable), path.open("rb") as file, np.load(file) as arrays:
        study: Evaluation = _rebuilt(json.loads(arrays["outline"].tobytes()), arrays)
        return study
    return None


def _outline(value: Any, arrays: list[np.ndarray]) -> Any:
    """Turn all that JSON lacks into [kind, content], and move its arrays to `arrays`."""
    kind = type(value).__name__
    if isinstance(value, np.ndarray | bytes):
        arrays.append(np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value)
        return [kind, f"arr_{len(arrays) - 1}"]
    if kind in _PART_NAMED:
        names = (field.name for field in dataclasses.fields(value))
        return [kind, {name: _outline(getattr(value, name), arrays) for name in names}]
    if kind in _CONTAINER_NAMED:
        items = value.items() if isinstance(value, dict) else value
        return [kind, [_outline(it, arrays) for it in items]]
    return value.item() if isinstance(value, np.generic) else value


def _rebuilt(outline: Any, arrays: np.lib.npyio.NpzFile) -> Any:
    if not isinstance(outline, list):
        return outline
    kind, content = outline
    if kind in _PART_NAMED:
        return _PART_NAMED[kind](**{name: _rebuilt(content[name], arrays) for name in content})
    if kind in _CONTAINER_NAMED:
        return _CONTAINER_NAMED[kind](_rebuilt(it, arrays) for it in content)
    return arrays[content].tobytes() if kind == "bytes" else arrays[content]
