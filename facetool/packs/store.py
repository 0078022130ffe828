"""The deep models of one workspace: NAME.onnx with its record NAME.pack.json."""

import hashlib
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from facetool.errors import FacetoolError, FileError, naming_file
from facetool.features.embedding import OnnxEmbedding
from facetool.files import file_sha256
from facetool.imaging.yunet import YuNetFinder
from facetool.job import Job
from facetool.packs import hub
from facetool.packs.catalogue import DOWNLOADS, YUNET
from facetool.packs.descriptor import NAME_PATTERN
from facetool.packs.record import RECORD_SUFFIX, InstalledPack, read_record, record_text

if TYPE_CHECKING:
    from facetool.packs.recognise import ReadyPack


class ModelPacks:
    """Only `get`, `add` and `remove` write, and a refusal leaves the folder as it was."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def installed(self) -> list[InstalledPack]:
        """Every model by name. This reads the records only."""
        records = sorted(self.folder.glob(f"[!.]*{RECORD_SUFFIX}"))
        return [read_record(path) for path in records]

    def get(self, name: str, job: Job) -> list[InstalledPack]:
        """Download whichever of YuNet and this model is missing or damaged, and return both."""
        from facetool.packs.recognise import prepare_known  # Importing onnx is slow.

        if name not in DOWNLOADS:
            raise FacetoolError(
                f"There is no download named {name!r}. Choose {' or '.join(DOWNLOADS)}, "
                "or add a model from a folder."
            )
        files = DOWNLOADS[name].files
        missing = [file for file in files if not self._is_intact(file.name, file.sha256)]
        contents = zip(missing, hub.fetch(missing, job), strict=True)
        self._install([prepare_known(file, data, file.file_name) for file, data in contents], job)
        return [self._pack(file.name) for file in files]

    def add(self, source: str | Path, job: Job) -> list[InstalledPack]:
        """Install the models in a folder or file, and return them, new or not."""
        from facetool.packs.recognise import recognise

        found = recognise(Path(source), job)
        self._install(found, job)
        return [self._pack(ready.pack.name) for ready in found]

    def remove(self, name: str) -> None:
        """Delete a model, even a damaged one."""
        self._require(name)
        for path in (self._record_path(name), self._model_path(name)):
            with naming_file(path):
                path.unlink(missing_ok=True)

    def extractor(self, name: str) -> OnnxEmbedding:
        """Verify and load a model. That takes a while, so keep the result."""
        pack = self._pack(name)
        if pack.settings is None:
            raise FacetoolError(f"{name!r} finds faces and cannot compare them.")
        return OnnxEmbedding(name, self._verified_model(pack), pack.settings)

    def finder(self) -> YuNetFinder | None:
        if not self._record_path(YUNET.name).exists():
            return None
        self._verified_model(self._pack(YUNET.name))
        return YuNetFinder(self._model_path(YUNET.name))

    def _install(self, found: Sequence["ReadyPack"], job: Job) -> None:
        for ready in found:
            self._refuse_clash(ready.pack)
        new = [ready for ready in found if not self._is_intact(ready.pack.name, ready.pack.sha256)]
        if not new:
            return
        job.report("Installing", 0, 1)
        contents = {self._model_path(ready.pack.name): ready.model for ready in new}
        # A model counts as installed once its record exists, so the records go last.
        contents |= {self._record_path(r.pack.name): record_text(r.pack).encode() for r in new}
        with naming_file(self.folder):
            _write_together(self.folder, contents)

    def _refuse_clash(self, pack: InstalledPack) -> None:
        if self._record_path(pack.name).exists():
            present = self._pack(pack.name)
            if (present.sha256, present.settings) != (pack.sha256, pack.settings):
                raise FacetoolError(
                    f"A model named {pack.name!r} is installed with other weights or settings. "
                    "Remove it first, or give the new one another name."
                )

    def _is_intact(self, name: str, sha256: str) -> bool:
        path = self._model_path(name)
        if not (self._record_path(name).exists() and path.exists()):
            return False
        return file_sha256(path) == sha256

    def _verified_model(self, pack: InstalledPack) -> bytes:
        path = self._model_path(pack.name)
        with naming_file(path):
            model = path.read_bytes()
        if hashlib.sha256(model).hexdigest() != pack.sha256:
            raise FileError(path, "the model is damaged. Download or add it again")
        return model

    def _pack(self, name: str) -> InstalledPack:
        self._require(name)
        return read_record(self._record_path(name))

    def _require(self, name: str) -> None:
        if not (NAME_PATTERN.fullmatch(name) and self._record_path(name).exists()):
            raise FacetoolError(f"No model named {name!r} is installed.")

    def _model_path(self, name: str) -> Path:
        return self.folder / f"{name}.onnx"

    def _record_path(self, name: str) -> Path:
        return self.folder / f"{name}{RECORD_SUFFIX}"


def _write_together(folder: Path, contents: dict[Path, bytes]) -> None:
    """Write every file or none. They take their places in order, once all are on the disk."""
    with ExitStack() as undo:
        for ancestor in reversed([folder, *folder.parents]):
            if not ancestor.exists():
                ancestor.mkdir()
                undo.callback(ancestor.rmdir)
        with tempfile.TemporaryDirectory(prefix=".installing-", dir=folder) as staging:
            for path, content in contents.items():
                Path(staging, path.name).write_bytes(content)
            for path in contents:
                if not path.exists():
                    undo.callback(path.unlink, missing_ok=True)
                Path(staging, path.name).replace(path)
        undo.pop_all()
