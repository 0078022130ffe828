"""Models as data: NAME.safetensors holds the arrays, and NAME.card.json says what they are.

The card carries a hash of itself and the arrays. That hash detects damage, and it is the version
that a search cites.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from facetool.errors import FileError, naming_file, refuse_newer
from facetool.files import make_folder, read_at_most, replacing

FORMAT_VERSION = 1
MAX_CARD_BYTES = 4_000_000
CARD_SUFFIX = ".card.json"
ARRAYS_SUFFIX = ".safetensors"


@dataclass(frozen=True)
class ModelFile:
    """A model's arrays by name, and its card."""

    arrays: dict[str, np.ndarray]
    card: dict[str, Any]

    @property
    def version(self) -> str:
        return str(self.card["version"])


def save_model(
    stem: Path, kind: str, arrays: Mapping[str, np.ndarray], card: Mapping[str, Any]
) -> ModelFile:
    """Write the two files of a model. `stem` is their path without a suffix."""
    # safetensors writes an array's buffer as it lies, which scrambles any order but C's.
    ordered = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    weights = safetensors.numpy.save(ordered)
    content = json.loads(json.dumps({"kind": kind, "format_version": FORMAT_VERSION, **card}))
    content["version"] = _version(content, weights)
    with naming_file(stem):
        make_folder(stem.parent)
    with replacing(Path(f"{stem}{ARRAYS_SUFFIX}")) as file:
        file.write(weights)
    with replacing(Path(f"{stem}{CARD_SUFFIX}")) as file:
        file.write(json.dumps(content, indent=1).encode() + b"\n")
    return ModelFile(ordered, content)


def load_model(stem: Path, kind: str) -> ModelFile:
    """Read a model, refusing one that is damaged, of another kind, or from a newer facetool."""
    card_path, arrays_path = Path(f"{stem}{CARD_SUFFIX}"), Path(f"{stem}{ARRAYS_SUFFIX}")
    card = read_card(card_path)
    with naming_file(arrays_path):
        weights = arrays_path.read_bytes()
    if card["version"] != _version(card, weights):
        raise FileError(arrays_path, f"the model is damaged: it does not match {card_path.name}")
    if card.get("kind") != kind:
        raise FileError(card_path, f"this is a {card.get('kind')} model, not a {kind} model")
    try:
        return ModelFile(safetensors.numpy.load(weights), card)
    except (safetensors.SafetensorError, KeyError, ValueError):  # KeyError: a type NumPy lacks.
        raise FileError(arrays_path, "the model is damaged: its arrays cannot be read") from None


def read_card(path: Path) -> dict[str, Any]:
    """Read a model's card, which is unverified until `load_model` checks its hash."""
    try:
        card = json.loads(read_at_most(path, MAX_CARD_BYTES))
        refuse_newer(path, "model", card["format_version"], FORMAT_VERSION)
        if isinstance(card["version"], str):
            return dict(card)
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise FileError(path, "the model card is damaged")


def _version(card: Mapping[str, Any], weights: bytes) -> str:
    content = {key: value for key, value in card.items() if key != "version"}
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
    digest.update(weights)
    return digest.hexdigest()
