"""The deep models of one workspace: NAME.onnx with its record NAME.pack.json."""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from facetool.audit.events.models import ModelRemoved, ModelsAdded
from facetool.audit.log import AuditLog
from facetool.errors import FacetoolError, FileError, naming_file
from facetool.features.embedding import OnnxEmbedding
from facetool.files import delete, durable, file_sha256, make_folder, partial_beside, sync_folder
from facetool.imaging.yunet import YuNetDetector
from facetool.job import Job
from facetool.models.packs import hub
from facetool.models.packs.catalogue import DOWNLOADS, YUNET
from facetool.models.packs.changes import Moves, recorded_change
from facetool.models.packs.descriptor import NAME_PATTERN
from facetool.models.packs.record import RECORD_SUFFIX, InstalledPack, read_record, record_text


class ModelPacks:
    """A folder of deep models.

    Only `get`, `add` and `remove` write to it. They record the change in `audit`, and a refusal
    leaves the folder as it was.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def installed(self) -> list[InstalledPack]:
        """List the models in order of name, reading only their records."""
        records = sorted(self.folder.glob(f"[!.]*{RECORD_SUFFIX}"))
        return [read_record(path) for path in records]

    def get(self, name: str, audit: AuditLog, job: Job) -> list[InstalledPack]:
        """Download whichever of YuNet and this model is missing or damaged, and return both."""
        from facetool.models.packs.recognise import prepare_known  # A search never needs it.

        if name not in DOWNLOADS:
            raise FacetoolError(
                f"There is no download named {name!r}. Choose {' or '.join(DOWNLOADS)}, "
                "or add a model from a folder."
            )
        files = DOWNLOADS[name].files
        missing = [file for file in files if not self._is_intact(file.name, file.sha256)]
        with hub.fetched(missing, job) as contents:
            pairs = zip(missing, contents, strict=True)
            found = dict(
                prepare_known(file, data, file.file_name, self._is_recorded) for file, data in pairs
            )
            return self._install(found, {file.name: file.sha256 for file in files}, audit, job)

    def add(self, source: str | Path, audit: AuditLog, job: Job) -> list[InstalledPack]:
        """Install the models in a folder or file, and return them, new or not."""
        from facetool.models.packs.recognise import recognise

        found = dict(recognise(Path(source), job, self._is_recorded))
        return self._install(found, {pack.name: pack.sha256 for pack in found}, audit, job)

    def remove(
        self, name: str, audit: AuditLog, check: Callable[[str], None] = lambda _: None
    ) -> None:
        """Delete a model, even a damaged one. `check` runs under the write lock, and may refuse."""
        self._require(name)
        with recorded_change(audit, self.folder, ModelRemoved(model=name)) as moves:
            check(name)
            moves += [(self._record_path(name).name, None), (self._model_path(name).name, None)]

    def verify(self, name: str) -> None:
        """Refuse a model whose record or weights are damaged."""
        self._verified_model(self._pack(name))

    def extractor(self, name: str) -> OnnxEmbedding:
        """Verify and load a model. That takes a while, so keep the result."""
        pack = self._pack(name)
        if pack.settings is None:
            raise FacetoolError(f"{name!r} finds faces and cannot compare them.")
        return OnnxEmbedding(name, self._verified_model(pack), pack.settings)

    def detector(self) -> YuNetDetector | None:
        """Verify and load YuNet, or return None if it is not installed."""
        if not self._record_path(YUNET.name).exists():
            return None
        self.verify(YUNET.name)
        return YuNetDetector(self._model_path(YUNET.name))

    def _install(
        self, models: dict[InstalledPack, bytes], hashes: dict[str, str], audit: AuditLog, job: Job
    ) -> list[InstalledPack]:
        """Write those of `models` that are missing or damaged; return all that `hashes` names."""
        job.report("Installing", 0, 1)
        with recorded_change(audit, self.folder, ModelsAdded(models=hashes)) as moves:
            for pack in models:
                self._refuse_clash(pack)
            new = [pack for pack in models if not self._is_intact(pack.name, pack.sha256)]
            contents = {self._model_path(pack.name): models[pack] for pack in new}
            # A model counts as installed once its record exists, so the records go last.
            contents |= {self._record_path(pack.name): record_text(pack).encode() for pack in new}
            moves += _staged(self.folder, contents)
        return [self._pack(name) for name in hashes]

    def _refuse_clash(self, pack: InstalledPack) -> None:
        if self._record_path(pack.name).exists():
            present = self._pack(pack.name)
            if (present.sha256, present.settings) != (pack.sha256, pack.settings):
                raise FacetoolError(
                    f"A model named {pack.name!r} is installed with other weights or settings. "
                    "Remove it first, or give the new one another name."
                )

    def _is_recorded(self, name: str, sha256: str) -> bool:
        return self._record_path(name).exists() and self._pack(name).sha256 == sha256

    def _is_intact(self, name: str, sha256: str) -> bool:
        path = self._model_path(name)
        return self._record_path(name).exists() and path.exists() and file_sha256(path) == sha256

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


def _staged(folder: Path, contents: dict[Path, bytes]) -> Moves:
    """Write every file under a hidden name, or none. Returns the moves that put them in place."""
    moves = Moves()
    with ExitStack() as undo, naming_file(folder):
        make_folder(folder)
        for path, content in contents.items():
            partial = partial_beside(path)
            undo.callback(delete, partial)
            with durable(partial) as file:
                file.write(content)
            moves.append((partial.name, path.name))
        sync_folder(folder)
        undo.pop_all()
    return moves
