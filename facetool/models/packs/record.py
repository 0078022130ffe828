"""What a workspace keeps beside each model file, so that listing needs no model opened."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from facetool.errors import FileError
from facetool.models.packs.descriptor import (
    FORMAT_VERSION,
    Descriptor,
    parse_settings,
    read_versioned_json,
)

RECORD_SUFFIX = ".pack.json"


@dataclass(frozen=True, kw_only=True)
class InstalledPack(Descriptor):
    """`sha256` and `size` are those of the stored ONNX file. A detector has no `dimensions`."""

    sha256: str
    size: int
    dimensions: int | None

    @property
    def role(self) -> Literal["detector", "embedding"]:
        return "detector" if self.settings is None else "embedding"

    def __str__(self) -> str:
        return f"{self.name} ({self.title}, {self.size / 1e6:.1f} MB; licence: {self.licence})"


def record_text(pack: InstalledPack) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **asdict(pack)}, indent=1) + "\n"


def read_record(path: Path) -> InstalledPack:
    content = read_versioned_json(path)
    name = path.name.removesuffix(RECORD_SUFFIX)
    try:
        del content["format_version"]
        if content["settings"] is not None:
            content["settings"] = parse_settings(content["settings"])
        pack = InstalledPack(**content)
        texts = (pack.title, pack.licence, pack.source, pack.sha256, pack.warning or "")
        numbers = (pack.size, pack.dimensions if pack.settings else 0)
        if not (
            pack.name == name
            and all(isinstance(it, str) for it in texts)
            and all(isinstance(it, int) and 0 <= it < 2**31 for it in numbers)
        ):
            raise ValueError
    except (KeyError, TypeError, ValueError, AttributeError):
        reason = f"this record is damaged. Remove the model {name!r} and add it again"
        raise FileError(path, reason) from None
    return pack
