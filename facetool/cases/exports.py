"""What leaves a case: reports, candidate lists and archives. Each is an entry in the case."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facetool.audit.log import AuditLog, Details, Entry
from facetool.cases import candidate_lists
from facetool.cases.api import Cases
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
from facetool.cases.unblinding import record_scoring, search_history
from facetool.errors import FacetoolError, FileError
from facetool.files import check_output, replacing
from facetool.gallery.records import Gallery
from facetool.groups.collection import MediaCollection
from facetool.groups.collection_store import CollectionStore
from facetool.imaging.face import Face
from facetool.job import Job
from facetool.search.results import LEAD_NOTICE
from facetool.store.originals import store_original

_LIST_WRITERS = {".csv": candidate_lists.as_csv, ".json": candidate_lists.as_json}


class CaseExports:
    """An export holds no more than the current examiner may see. One that fails is not recorded."""

    def __init__(self, cases: Cases, audit: AuditLog, gallery: Gallery) -> None:
        self._cases, self._audit, self._gallery = cases, audit, gallery
        self._database = audit.database

    def report(self, name: str, out: Path, job: Job | None = None) -> Path:
        out, job, case = _checked(out, ".pdf"), job or Job(), self._cases.get(name)
        # Reading the photos is the slow part, so others may write to the workspace meanwhile.
        pictures = Pictures(lambda photo: self._cases.open_photo(photo).photo.pixels)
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
            export = self._record(case, "report")
            page = {"notice": LEAD_NOTICE, "case": case.name, "head": self._audit.head()}
            pdf = typeset(page | {"blocks": [*title_blocks(case, export), *body]}, pictures.files)
            job.report("Typesetting the report", 1, 1)
            with replacing(out) as file:
                file.write(pdf)
        return out

    def candidate_lists(self, name: str, out: Path) -> Path:
        """CSV or JSON, by the extension."""
        out = _checked(out, *_LIST_WRITERS)
        with self._database.writing(), replacing(out) as file:
            case = self._cases.get(name)
            self._record(case, "candidate lists")
            file.write(_LIST_WRITERS[out.suffix.lower()](case, LEAD_NOTICE, self._audit.head()))
        return out

    def archive(self, name: str, out: Path, *, for_review: bool = False) -> Path:
        """The whole case, or a copy with no opinion in it. A reviewer returns their copy whole."""
        out = _checked(out, EXTENSION)
        with self._database.writing():
            case = self._cases.get(name)
            if not case.is_review_copy:
                _check_may_archive(case, for_review)
            # They are not the case's entries, yet a report made from the archive must list them.
            own = {entry.uid for entry in case.entries}
            searches = (it for probe in case.probes for it in self._history(case, probe))
            elsewhere = [it for it in searches if it["uid"] not in own]
            kind = "review archive" if for_review else "archive"
            export = self._record(case, kind, {"searches_elsewhere": elsewhere})
            entries = [*case.entries, export]
            if for_review:
                entries = review_entries(self._cases.entries(name))
            write_archive(out, entries, self._gallery.originals, self._audit.head(), LEAD_NOTICE)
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
                    facts = {"source_head": archive.head, "entries": len(new)}
                    record_scoring(self._audit, "import", facts, {}, _scored(new), opened.case_id)
            return self._database.value("SELECT name FROM cases WHERE id = ?", opened.case_id)

    def _record(self, case: Case, kind: str, details: Details | None = None) -> Entry:
        return self._audit.record("export", {"kind": kind}, details, case.id)

    def _history(self, case: Case, probe: CaseProbe) -> list[Details]:
        """Every known search of the probe, oldest first: here, and where the case came from."""
        exports = (entry.details for entry in case.entries if entry.action == "export")
        found = [it for details in exports for it in details.get("searches_elsewhere", ())]
        if probe.photo:
            found += [
                _searched(probe, it.uid, it.searched_at, it.examiner, it.all_ranks_viewed)
                | {"matcher": it.matcher, "tags": it.tags.to_dict(), "members": it.members}
                for it in search_history(self._audit, probe.photo.sha256, Face(**probe.photo.face))
            ]
        found += [
            _searched(probe, it.entry.uid, it.entry.at, it.entry.examiner, it.all_ranks_viewed)
            | {key: it.entry.details[key] for key in ("matcher", "tags")}
            | {"members": it.pool and it.pool["members"]}
            for it in probe.searches
        ]
        by_uid = {it["uid"]: it for it in found if it["probe"] == probe.id}
        return sorted(by_uid.values(), key=lambda it: it["at"])

    def _register(self, archive: Archive, case_id: str) -> None:
        try:
            self._cases.register(case_id, archive.entries[0].details["name"])
        except FacetoolError as error:
            raise FileError(archive.path, f"this case cannot be imported. {error}") from None

    @contextmanager
    def _storing_originals(self, archive: Archive, new: list[Entry]) -> Iterator[None]:
        """None stays without an entry to expunge it by."""
        folder, wanted = self._gallery.originals, originals_of(new)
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
    return [entry for entry in case.entries if entry.action not in ("view", "export")]


def _searched(probe: CaseProbe, uid: str, at: str, examiner: str, viewed: bool) -> Details:
    return {
        "probe": probe.id,
        "uid": uid,
        "at": at,
        "examiner": examiner,
        "all_ranks_viewed": viewed,
    }


def _scored(entries: list[Entry]) -> list[str]:
    """The probes whose scores these entries bring, which unblinds another case that has them."""
    searches = (e.details for e in entries if e.action == "search" and not e.details.get("masked"))
    return [it["probe"]["sha256"] for it in searches if "sha256" in it["probe"]]
