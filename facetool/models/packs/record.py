"""What a workspace keeps beside each model file, so that listing needs no model opened."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, with_config

from facetool.errors import FileError
from facetool.models.packs.catalogue import Descriptor
from facetool.models.packs.descriptor import FORMAT_VERSION, parse_settings, read_versioned_json

RECORD_SUFFIX = ".pack.json"
_Count = Annotated[int, Field(strict=True, ge=0, lt=2**31)]


@with_config(defer_build=True, extra="forbid")
@dataclass(frozen=True, kw_only=True)
class InstalledPack(Descriptor):
    """A model in a workspace.

    `sha256` and `size` (in bytes) are those of its ONNX file. A detector has no `dimensions`.
    """

    sha256: str
    size: _Count
    dimensions: _Count | None

    @property
    def role(self) -> Literal["detector", "embedding"]:
        return "detector" if self.settings is None else "embedding"

    def to_dict(self) -> dict[str, object]:
        keys = ("name", "title", "role", "licence", "warning", "source", "sha256", "size")
        return {key: getattr(self, key) for key in keys}

    def __str__(self) -> str:
        return f"{self.name} ({self.title}, {self.size / 1e6:.1f} MB; licence: {self.licence})"


_PACK = TypeAdapter(InstalledPack)


def record_text(pack: InstalledPack) -> str:
    """Return the content of a model's NAME.pack.json."""
    return json.dumps({"format_version": FORMAT_VERSION, **asdict(pack)}, indent=1) + "\n"


def read_record(path: Path) -> InstalledPack:
    """Read a NAME.pack.json, refusing one that is damaged or from a newer facetool."""
    content = read_versioned_json(path)
    name = path.name.removesuffix(RECORD_SUFFIX)
    try:
        del content["format_version"]
        if content["settings"] is not None:
            content["settings"] = parse_settings(dict(content["settings"]))
        pack = _PACK.validate_python(content)
        if pack.name != name or (pack.settings and pack.dimensions is None):
            raise ValueError
    except (KeyError, TypeError, ValueError):
        reason = f"this record is damaged. Remove the model {name!r} and add it again"
        raise FileError(path, reason) from None
    return pack
