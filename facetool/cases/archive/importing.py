"""Adding an archive's case, or what this workspace lacks of it, in one transaction."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.base import records_in
from facetool.audit.events.cases import Imported
from facetool.audit.events.photos import ProbeRecord
from facetool.audit.events.searches import Searched
from facetool.cases.archive.file import Archive, open_archive, originals_of
from facetool.cases.archive.merge import entries_to_add
from facetool.cases.store import CaseStore
from facetool.cases.unblinding import earlier_unblindings, record_unblinding, record_unblindings
from facetool.errors import FacetoolError, FileError
from facetool.store.originals import store_original
from facetool.wording import signed_by


@dataclass(frozen=True)
class Receipt:
    """What an import did."""

    name: str
    """The case's name in this workspace."""

    signer: str | None
    entries: int
    """How many were new."""

    def __str__(self) -> str:
        if self.signer:
            advice = "Ask the sender whether `facetool audit key` gives them that fingerprint."
        else:
            advice = "Nothing shows who made it, or that it has not been changed."
        what = "Imported" if self.entries else "There was nothing new for"
        return f"{what} case {self.name}. The archive is {signed_by(self.signer)}. {advice}"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"signature": signed_by(self.signer)}


def import_case(cases: CaseStore, path: Path) -> Receipt:
    """Import an archive, unless it was changed or contradicts the case as it is held here."""
    database = cases.database
    with open_archive(path) as archive:
        # Decoding is slow, so it is done before the write lock is taken.
        for address, sha256 in originals_of(archive.entries).items():
            archive.check_original(address, sha256)
        opened = archive.entries[0]
        assert opened.case_id
        with database.writing():
            if database.value("SELECT deletion FROM case_seals WHERE case_id = ?", opened.case_id):
                reason = "this case was deleted here. Import it into another workspace"
                raise FileError(path, reason)
            new = entries_to_add(archive, held := cases.audit.of_case(opened.case_id))
            if any(database.value("SELECT 1 FROM audit WHERE uid = ?", it.uid) for it in new):
                raise FileError(path, "this archive has an entry that belongs elsewhere in the log")
            if not held:
                try:
                    cases.register(opened.case_id, opened.event.name)
                except FacetoolError as error:
                    raise FileError(path, f"this case cannot be imported. {error}") from None
            if new:
                seen = earlier_unblindings(cases.audit, new) if opened.event.blind else []
                _add(cases, archive, new)
                for event in seen:
                    record_unblinding(cases.audit, opened.case_id, event)
            name = database.value("SELECT name FROM cases WHERE id = ?", opened.case_id)
    return Receipt(name, archive.signer, len(new))


def _add(cases: CaseStore, archive: Archive, new: list[Entry]) -> None:
    """Store the entries and their photos. No photo stays without an entry to expunge it by."""
    audit, folder, wanted = cases.audit, cases.gallery.originals, originals_of(new)
    absent = [folder / address for address in wanted if not (folder / address).exists()]
    try:
        for address, sha256 in wanted.items():
            store_original(folder, archive.original(address, sha256), sha256, Path(address).suffix)
        for entry in new:
            audit.append(entry)
        imported = Imported(source_head=archive.head, entries=len(new), signer=archive.signer)
        receipt = audit.record(imported, new[0].case_id)
        # Its scores unblind any other case that has one of its probes.
        scored = records_in([it.event for it in entries_of(new, Searched)], ProbeRecord)
        record_unblindings(audit, receipt, [it.sha256 for it in scored])
    except BaseException:
        for path in absent:
            path.unlink(missing_ok=True)
        raise
