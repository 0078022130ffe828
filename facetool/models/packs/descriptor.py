"""The JSON that says what an ONNX embedding is called and how it wants its input."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, PositiveFloat, ValidationError

from facetool.errors import FileError, refuse_newer
from facetool.features.embedding import ARCFACE_POINTS, ARCFACE_SIDE, EmbeddingSettings
from facetool.features.extractor import Metric
from facetool.files import read_at_most
from facetool.matching.selection import ALL, AUTO
from facetool.models.families import KNOWN_FAMILIES
from facetool.models.packs.catalogue import KNOWN_FILES, Descriptor

FORMAT_VERSION = 1
MAX_DESCRIPTOR_BYTES = 1_000_000
# A name becomes a file name, also on systems that ignore case.
NAME_PATTERN = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,39}")
RESERVED_NAMES = {AUTO, ALL, *(it.name for it in KNOWN_FAMILIES), *(it.name for it in KNOWN_FILES)}
_RULES = {
    "mean": "given, as one number or three",
    "std": "given, as one number or three, above 0",
    "size": "a side or [width, height], from 16 to 1024 pixels",
    "points": "five [x, y] pairs inside the crop, the viewer's left eye first",
    "channels": '"RGB" or "BGR"',
    "layout": '"NCHW" or "NHWC"',
    "metric": '"cosine" or "euclidean"',
    "limit": "the largest magnitude in the model's output; a euclidean model needs it",
    "mirror": "false or true",
}
_KEYS = ["format_version", "name", "title", "licence", "source", *_RULES]
_Side = Annotated[int, Field(ge=16, le=1024)]
_Point = tuple[float, float]


def _one_or(count: int) -> BeforeValidator:
    """Let one number stand for `count` equal ones."""
    return BeforeValidator(lambda given: given if isinstance(given, list) else [given] * count)


class _WrittenSettings(BaseModel, defer_build=True, allow_inf_nan=False):
    """`EmbeddingSettings` as JSON may give them."""

    mean: Annotated[tuple[float, float, float], _one_or(3)]
    std: Annotated[tuple[PositiveFloat, PositiveFloat, PositiveFloat], _one_or(3)]
    size: Annotated[tuple[_Side, _Side], _one_or(2)] = (ARCFACE_SIDE, ARCFACE_SIDE)
    points: tuple[_Point, _Point, _Point, _Point, _Point] | None = None
    channels: Literal["RGB", "BGR"] = "RGB"
    layout: Literal["NCHW", "NHWC"] = "NCHW"
    metric: Metric = "cosine"
    limit: PositiveFloat | None = None
    # Not coerced: a 1 must stay a 1, since the key of stored templates hashes it as JSON.
    mirror: Any = False


def read_descriptor(path: Path) -> Descriptor:
    """Read the NAME.json that a user wrote beside a model."""
    content = read_versioned_json(path)
    try:
        if unknown := sorted(set(content) - set(_KEYS)):
            raise ValueError(f"{unknown[0]!r} is not a key. The keys are {', '.join(_KEYS)}")
        name = _checked_name(_text(content, "name", path.stem.lower()))
        licence, source = (_text(content, key, "not stated") for key in ("licence", "source"))
        title = _text(content, "title", name)
        return Descriptor(name, title, licence, source, parse_settings(content))
    except ValueError as error:
        raise FileError(path, str(error)) from None


def read_versioned_json(path: Path) -> dict[str, Any]:
    """Read a descriptor or record, refusing one that is damaged or from a newer facetool."""
    try:
        content = json.loads(read_at_most(path, MAX_DESCRIPTOR_BYTES))
        version = content.get("format_version", FORMAT_VERSION)
        refuse_newer(path, "descriptor", version, FORMAT_VERSION)
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise FileError(path, "this is not a model descriptor in JSON, or it is damaged") from None
    return dict(content)


def parse_settings(content: dict[str, Any]) -> EmbeddingSettings:
    """Validate a model's settings, or raise ValueError with a reason fit to show."""
    try:
        written = _WrittenSettings.model_validate(content)
    except ValidationError as error:
        raise _broken_rule(error.errors()[0]["loc"][0]) from None
    width, height = written.size
    usual = np.array(ARCFACE_POINTS) * (height / ARCFACE_SIDE) + ((width - height) / 2, 0)
    points = np.array(written.points or usual)
    if (points < 0).any() or (points > written.size).any() or points[1, 0] - points[0, 0] < 2:
        raise _broken_rule("points")
    if written.metric == "euclidean" and not written.limit:
        raise _broken_rule("limit")
    if written.mirror not in (False, True):
        raise _broken_rule("mirror")
    return replace(EmbeddingSettings(**dict(written)), points=tuple(map(tuple, points.tolist())))


def _broken_rule(key: object) -> ValueError:
    return ValueError(f"'{key}' must be {_RULES[str(key)]}")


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
