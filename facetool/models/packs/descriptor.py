"""The JSON that says what an ONNX embedding is called and how it wants its input."""

import json
import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from facetool.errors import FileError, refuse_newer
from facetool.features.embedding import ARCFACE_POINTS, ARCFACE_SIDE, EmbeddingSettings
from facetool.files import read_at_most
from facetool.matching.selection import ALL, AUTO
from facetool.models.families import KNOWN_FAMILIES
from facetool.models.packs.catalogue import KNOWN_FILES

FORMAT_VERSION = 1
MAX_DESCRIPTOR_BYTES = 1_000_000
SIDES = range(16, 1025)
# A name becomes a file name, also on systems that ignore case.
NAME_PATTERN = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,39}")
RESERVED_NAMES = frozenset(
    {AUTO, ALL, *(it.name for it in KNOWN_FAMILIES), *(it.name for it in KNOWN_FILES)}
)
_SETTING_KEYS = [field.name for field in fields(EmbeddingSettings)]
_KEYS = ["format_version", "name", "title", "licence", "source", *_SETTING_KEYS]
_CHOICES: dict[str, tuple[Any, ...]] = {
    "channels": ("RGB", "BGR"),
    "layout": ("NCHW", "NHWC"),
    "metric": ("cosine", "euclidean"),
    "mirror": (False, True),
}


@dataclass(frozen=True)
class Descriptor:
    name: str
    title: str
    licence: str
    source: str
    settings: EmbeddingSettings | None
    """None for the detector."""
    warning: str | None = None


def read_descriptor(path: Path) -> Descriptor:
    """Read what a user wrote beside a model."""
    content = read_versioned_json(path)
    try:
        if unknown := sorted(set(content) - set(_KEYS)):
            raise ValueError(f"{unknown[0]!r} is not a key. The keys are {', '.join(_KEYS)}")
        name = _checked_name(_text(content, "name", path.stem.lower()))
        return Descriptor(
            name,
            _text(content, "title", name),
            _text(content, "licence", "not stated"),
            _text(content, "source", "not stated"),
            parse_settings(content),
        )
    except ValueError as error:
        raise FileError(path, str(error)) from None


def read_versioned_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_at_most(path, MAX_DESCRIPTOR_BYTES))
        version = content.get("format_version", FORMAT_VERSION)
        refuse_newer(path, "descriptor", version, FORMAT_VERSION)
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise FileError(path, "this is not a model descriptor in JSON, or it is damaged") from None
    return dict(content)


def parse_settings(content: dict[str, Any]) -> EmbeddingSettings:
    """Raises ValueError, with a reason fit to show."""
    for key, choices in _CHOICES.items():
        if content.get(key, choices[0]) not in choices:
            raise ValueError(f"'{key}' must be {' or '.join(map(json.dumps, choices))}")
    mean = _numbers(content.get("mean"), (3,), "'mean' must be given, as one number or three")
    std = _numbers(content.get("std"), (3,), "'std' must be given, as one number or three")
    if (std <= 0).any():
        raise ValueError("'std' must be above 0")
    size_rule = f"'size' must be a side or [width, height], from {SIDES[0]} to {SIDES[-1]} pixels"
    width, height = _numbers(content.get("size", ARCFACE_SIDE), (2,), size_rule).tolist()
    if width not in SIDES or height not in SIDES:
        raise ValueError(size_rule)
    return EmbeddingSettings(
        mean=tuple(mean.tolist()),
        std=tuple(std.tolist()),
        size=(int(width), int(height)),
        points=_points(content.get("points"), width, height),
        limit=_limit(content),
        **{key: content[key] for key in _CHOICES if key in content},
    )


def _points(given: Any, width: float, height: float) -> tuple[tuple[float, ...], ...]:
    if given is None:
        usual = np.array(ARCFACE_POINTS) * (height / ARCFACE_SIDE)
        given = usual + np.array([(width - height) / 2, 0])
    rule = "'points' must be five [x, y] pairs inside the crop, the viewer's left eye first"
    points = _numbers(given, (5, 2), rule)
    if (points < 0).any() or (points > (width, height)).any() or points[1, 0] - points[0, 0] < 2:
        raise ValueError(rule)
    return tuple(map(tuple, points.tolist()))


def _limit(content: dict[str, Any]) -> float | None:
    if content.get("limit") is None and content.get("metric") != "euclidean":
        return None
    rule = "'limit' must be the largest magnitude in the model's output; a euclidean model needs it"
    limit = float(_numbers(content.get("limit"), (), rule))
    if limit <= 0:
        raise ValueError(rule)
    return limit


def _numbers(given: Any, shape: tuple[int, ...], rule: str) -> np.ndarray:
    """Finite numbers of this shape; a single number stands for all of them."""
    try:
        numbers = np.array(given, float)
    except (ValueError, TypeError, OverflowError):
        raise ValueError(rule) from None
    if numbers.shape not in (shape, ()) or not np.isfinite(numbers).all():
        raise ValueError(rule)
    return np.broadcast_to(numbers, shape)


def _text(content: dict[str, Any], key: str, default: str) -> str:
    text = content.get(key, default)
    if not (isinstance(text, str) and text and text.isprintable()):
        raise ValueError(f"'{key}' must be one line of text")
    return text


def _checked_name(name: str) -> str:
    if name in RESERVED_NAMES:
        raise ValueError(f"the name {name!r} is reserved. Give another 'name'")
    if not NAME_PATTERN.fullmatch(name):
        raise ValueError(
            f"{name!r} cannot name a model. Give a 'name' of up to 40 lower-case letters, "
            "digits, hyphens and underscores"
        )
    return name
