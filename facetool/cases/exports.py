"""What leaves a case: reports, candidate lists and archives. Each is an entry in the case."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facetool.audit.events.base import records_in
from facetool.audit.events.cases import CandidateViewed, Exported, Imported, PastSearch
from facetool.audit.events.photos import ProbeRecord
from facetool.audit.events.searches import Searched
from facetool.audit.log import Entry, entries_of
from facetool.cases import candidate_lists
from facetool.cases.archive.file import (
    EXTENSION,
    Archive,
    open_archive,
    originals_of,
    write_archive,
)
from facetool.cases.archive.merge import entries_to_add, review_entries
from facetool.cases.case import Case, CaseProbe
from facetool.cases.report.groups import group_blocks
from facetool.cases.report.layout import body_blocks, title_blocks
from facetool.cases.report.pdf import typeset
from facetool.cases.report.pictures import Pictures
from facetool.cases.store import CaseStore
from facetool.cases.unblinding import record_unblindings
from facetool.errors import FacetoolError, FileError
from facetool.extraction.probe import recorded_face
from facetool.files import check_output, replacing
from facetool.groups.collection import MediaCollection
from facetool.groups.collection_store import CollectionStore
from facetool.job import Job
from facetool.search.one_to_many import search_history
from facetool.store.originals import store_original
from facetool.wording import LEAD_NOTICE

_LIST_WRITERS = {".csv": candidate_lists.as_csv, ".json": candidate_lists.as_json}


class CaseExports:
    """`Workspace.exports`. An export holds no more than the current examiner may see.

    Each is an entry in the case, and one that fails is not recorded.
    """

    def __init__(self, cases: CaseStore) -> None:
        self._cases, self._audit, self._database = cases, cases.audit, cases.database
        self._originals = cases.gallery.originals

    def report(self, name: str, out: Path, job: Job | None = None) -> Path:
        """Write the case's report as a PDF."""
        out, job, case = _checked(out, ".pdf"), job or Job(), self._cases.get(name)
        # Reading the photos is the slow part, so others may write to the workspace meanwhile.
        pictures = Pictures(lambda photo: self._cases.open_photo(photo).original.pixels)
        histories = {probe.id: self._history(case, probe) for probe in case.probes}
        store = CollectionStore(self._database)
        with self._database.reading():
            collection = MediaCollection(store, case.id, case.entries)
            groups = list(group_blocks(case, collection, store.thumbnail, pictures))
        body = list(body_blocks(case, histories, groups, pictures, job))
        job.report("Typesetting the report", 0, 1)
        with self._database.writing():
            if _reported(self._cases.get(name)) != _reported(case):
                raise FacetoolError(f"Case {case.name} changed during the report. Try again.")
            export = self._audit.record(Exported(kind="report"), case.id)
            page = {"notice": LEAD_NOTICE, "case": case.name, "head": self._audit.head()}
            pdf = typeset(page | {"blocks": [*title_blocks(case, export), *body]}, pictures.files)
            job.report("Typesetting the report", 1, 1)
            with replacing(out) as file:
                file.write(pdf)
        return out

    def candidate_lists(self, name: str, out: Path) -> Path:
        """Write every search's candidates and decisions, as CSV or JSON by the extension."""
        out = _checked(out, *_LIST_WRITERS)
        with self._database.writing(), replacing(out) as file:
            case = self._cases.get(name)
            self._audit.record(Exported(kind="candidate lists"), case.id)
            file.write(_LIST_WRITERS[out.suffix.lower()](case, self._audit.head()))
        return out

    def archive(self, name: str, out: Path, *, for_review: bool = False) -> Path:
        """Write the whole case, or a copy for review that has no opinion in it."""
        out = _checked(out, EXTENSION)
        with self._database.writing():
            case = self._cases.get(name)
            if not case.is_review_copy:
                _check_may_archive(case, for_review)
            own = {entry.uid for entry in case.entries}
            searches = (it for probe in case.probes for it in self._history(case, probe))
            elsewhere = [it for it in searches if it.uid not in own]
            kind = "review archive" if for_review else "archive"
            export = self._audit.record(Exported(kind=kind, searches_elsewhere=elsewhere), case.id)
            entries = [*case.entries, export]
            if for_review:
                entries = review_entries(self._cases.entries(name))
            write_archive(out, entries, self._originals, self._audit.head())
        return out

    def import_archive(self, path: Path) -> str:
        """Add what this workspace lacks of the archive's case, or nothing. Returns its name."""
        with open_archive(Path(path)) as archive:
            # Decoding is slow, so it is done before the write lock is taken.
            for address, sha256 in originals_of(archive.entries).items():
                archive.check_original(address, sha256)
            return self._import(archive)

    def _import(self, archive: Archive) -> str:
        with self._database.writing():
            opened = archive.entries[0]
            assert opened.case_id
            held = self._audit.of_case(opened.case_id)
            new = entries_to_add(archive, held)
            if any(self._database.value("SELECT 1 FROM audit WHERE uid = ?", e.uid) for e in new):
                raise FileError(
                    archive.path, "this archive has an entry that belongs elsewhere in the log"
                )
            if not held:
                self._register(archive, opened.case_id)
            with self._storing_originals(archive, new):
                for entry in new:
                    self._audit.append(entry)
                if new:
                    event = Imported(source_head=archive.head, entries=len(new))
                    # Its scores unblind any other case that has one of its probes.
                    searches = [it.event for it in entries_of(new, Searched)]
                    scored = [it.sha256 for it in records_in(searches, ProbeRecord)]
                    record_unblindings(
                        self._audit, self._audit.record(event, opened.case_id), scored
                    )
            return self._database.value("SELECT name FROM cases WHERE id = ?", opened.case_id)

    def _history(self, case: Case, probe: CaseProbe) -> list[PastSearch]:
        """List every known search of the probe, oldest first, here and in earlier workspaces."""
        exports = (entry.event for entry in entries_of(case.entries, Exported))
        found = [
            it for export in exports for it in export.searches_elsewhere if it.probe == probe.id
        ]
        if photo := probe.photo:
            logged = search_history(self._audit, photo.sha256, recorded_face(photo))
            found += [PastSearch(probe=probe.id, at=it.searched_at, **vars(it)) for it in logged]
        found += [
            PastSearch(
                probe=probe.id,
                uid=it.entry.uid,
                at=it.entry.at,
                examiner=it.entry.examiner,
                matcher=it.query.matcher,
                tags=it.query.tags,
                members=it.query.pool.members if it.query.pool else None,
                all_ranks_viewed=it.all_ranks_viewed,
            )
            for it in probe.searches
        ]
        return sorted({it.uid: it for it in found}.values(), key=lambda it: it.at)

    def _register(self, archive: Archive, case_id: str) -> None:
        try:
            self._cases.register(case_id, archive.entries[0].event.name)
        except FacetoolError as error:
            raise FileError(archive.path, f"this case cannot be imported. {error}") from None

    @contextmanager
    def _storing_originals(self, archive: Archive, new: list[Entry]) -> Iterator[None]:
        """Store the new entries' photos, and leave none behind if those are not recorded."""
        folder, wanted = self._originals, originals_of(new)
        absent = [folder / address for address in wanted if not (folder / address).exists()]
        try:
            for address, sha256 in wanted.items():
                store_original(
                    folder, archive.original(address, sha256), sha256, Path(address).suffix
                )
            yield
        except BaseException:
            for path in absent:
                path.unlink(missing_ok=True)
            raise


def _checked(out: Path, *suffixes: str) -> Path:
    if (out := Path(out)).suffix.lower() not in suffixes:
        raise FileError(out, f"give a name that ends in {' or '.join(suffixes)}")
    check_output(out, *suffixes)
    return out


def _check_may_archive(case: Case, for_review: bool) -> None:
    if not for_review and case.has_withheld_parts:
        raise FacetoolError(
            f"Parts of case {case.name} are withheld from you, so you cannot archive it whole. "
            "Commit your decisions first, or export it for review."
        )
    if any(probe.needs_features and probe.searches for probe in case.probes):
        raise FacetoolError(
            f"An archive holds the candidates' photos, which case {case.name} shows you only "
            "after you have noted each probe's own features."
        )


def _reported(case: Case) -> list[Entry]:
    return [it for it in case.entries if not isinstance(it.event, CandidateViewed | Exported)]
