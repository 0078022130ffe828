"""What leaves a case: reports, candidate lists and archives. Each is an entry in the case."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from facetool.audit.entry import Entry
from facetool.audit.events.cases import LEAD_REPORT, CandidateViewed, Exported, ScoresSeen
from facetool.cases import candidate_lists
from facetool.cases.archive.file import EXTENSION, write_archive
from facetool.cases.archive.importing import Receipt, import_case
from facetool.cases.archive.merge import review_entries
from facetool.cases.archive.signing import own_fingerprint
from facetool.cases.case import Case
from facetool.cases.history import probe_history
from facetool.cases.listing import summaries
from facetool.cases.report.blocks import when
from facetool.cases.report.groups import group_blocks
from facetool.cases.report.layout import body_blocks, title_blocks
from facetool.cases.report.lead_page import LeadPages
from facetool.cases.report.leads import gather_leads
from facetool.cases.report.matchers import matcher_blocks
from facetool.cases.report.pair_picture import PairPicture
from facetool.cases.report.pdf import typeset
from facetool.cases.report.pictures import Pictures
from facetool.cases.report.records import RecordToday, records_today
from facetool.cases.store import CaseStore
from facetool.errors import FacetoolError, FileError
from facetool.files import check_output
from facetool.groups.collection import MediaCollection
from facetool.groups.collection_store import CollectionStore
from facetool.job import Job
from facetool.models.registry import Models
from facetool.wording import LEAD_NOTICE

_LIST_WRITERS = {".csv": candidate_lists.as_csv, ".json": candidate_lists.as_json}


class CaseExports:
    """`Workspace.exports`. An export holds no more than the current examiner may see.

    Each is an entry in the case, and one that fails is not recorded.
    """

    def __init__(self, cases: CaseStore, models: Models) -> None:
        self._models = models
        self._cases, self._audit, self._database = cases, cases.audit, cases.database

    def fingerprint(self) -> str:
        """Return the fingerprint of the key with which this workspace signs its archives."""
        return own_fingerprint(self._database)

    def report(self, name: str, out: Path, job: Job | None = None) -> Path:
        """Write the case's full report, for disclosure, as a PDF."""
        out, job, case = _checked(out, ".pdf"), job or Job(), self._cases.show(name)
        # Reading the photos is the slow part, so others may write to the workspace meanwhile.
        pictures = Pictures(lambda photo: self._cases.open_photo(photo).original.pixels)
        histories = {probe.id: probe_history(self._audit, case, probe) for probe in case.probes}
        store = CollectionStore(self._database)
        with self._database.reading():
            collection = MediaCollection(store, case.id, case.entries)
            groups = list(group_blocks(case, collection, store.thumbnail, pictures))
        records = records_today(self._cases, case)
        matchers = list(matcher_blocks(case, self._models))
        body = list(body_blocks(case, histories, records, groups, matchers, pictures, job))
        with self._reporting(case, records, "report", out, job) as (file, export):
            states = summaries(self._cases, [name], Job())[0].states_text
            page = {"notice": LEAD_NOTICE, "case": case.name, "head": self._audit.head()}
            title = title_blocks(case, states, export, self.fingerprint())
            file.write(typeset(page | {"blocks": [*title, *body]}, pictures.files))
        return out

    def lead_report(
        self, name: str, out: Path, job: Job | None = None, probe: str | int | None = None
    ) -> Path:
        """Write a PDF of one page for each person who is a lead, in the case or of one `probe`.

        No page has anyone else's name or face. With no lead it refuses, and says why.
        """
        out, job, case = _checked(out, ".pdf"), job or Job(), self._cases.get(name)
        records = records_today(self._cases, case)
        leads = gather_leads(case, records, probe)
        self._cases.show(name)  # Only now will a blind probe's figures be seen.
        maker = LeadPages(self._cases, case, leads, self._models.pipeline().detector)
        pages = [
            maker.page(it, probe_history(self._audit, case, it.shown.probe))
            for it in job.each("Laying out the leads", leads)
        ]
        with self._reporting(case, records, LEAD_REPORT, out, job) as (file, export):
            content = {"notice": LEAD_NOTICE, "head": self._audit.head(), "pages": pages}
            content |= {"issuer": " ".join(export.examiner.split()), "issued": when(export.at)}
            file.write(typeset(content, maker.files, "lead"))
        return out

    @contextmanager
    def _reporting(
        self, case: Case, records: dict[str, RecordToday], kind: str, out: Path, job: Job
    ) -> Iterator[tuple[BinaryIO, Entry]]:
        """Record a report and open its file, unless what it was laid out from has changed."""
        job.report("Typesetting the report", 0, 1)
        with self._database.exporting(out) as file:
            is_same = _reported(self._cases.get(case.name)) == _reported(case)
            if not is_same or records_today(self._cases, case) != records:
                raise FacetoolError(f"Case {case.name} changed during the report. Try again.")
            yield file, self._audit.record(Exported(kind=kind), case.id)
            job.report("Typesetting the report", 1, 1)

    def picture(self, name: str, key: str, out: Path, photo: int | None = None) -> Path:
        """Write the probe beside a candidate as a PNG, with the examiner's marks and conclusion.

        It shows each of their photos that has marks, and number `photo`, counted from 0.
        """
        out = _checked(out, ".png")
        pair = PairPicture(self._cases, name, key, photo)
        with self._database.exporting(out) as file:
            file.write(pair.recorded())
        return out

    def candidate_lists(self, name: str, out: Path) -> Path:
        """Write every search's candidates and decisions, as CSV or JSON by the extension."""
        out = _checked(out, *_LIST_WRITERS)
        with self._database.exporting(out) as file:
            case = self._cases.show(name)
            self._audit.record(Exported(kind="candidate lists"), case.id)
            file.write(_LIST_WRITERS[out.suffix.lower()](case, self._audit.head()))
        return out

    def archive(self, name: str, out: Path, *, for_review: bool = False) -> Path:
        """Write the whole case, or a copy for review that has no opinion in it."""
        out = _checked(out, EXTENSION)
        with self._database.exporting(out) as file:
            case = self._cases.get(name) if for_review else self._cases.show(name)
            if not case.is_review_copy:
                _check_may_archive(case, for_review)
            own = {entry.uid for entry in case.entries}
            searches = (
                it for probe in case.probes for it in probe_history(self._audit, case, probe)
            )
            elsewhere = [it for it in searches if it.uid not in own]
            kind = "review archive" if for_review else "archive"
            export = Exported(kind=kind, signer=self.fingerprint(), searches_elsewhere=elsewhere)
            entries = [*case.entries, self._audit.record(export, case.id)]
            if for_review:
                entries = review_entries(self._cases.entries(name))
            write_archive(out, file, entries, self._cases.gallery, self._audit.head())
        return out

    def receive(self, path: Path) -> Receipt:
        """Add what this workspace lacks of an archive's case, or nothing, and name its signer."""
        return import_case(self._cases, Path(path))

    def import_archive(self, path: Path) -> str:
        """Receive an archive, and return just the name of its case."""
        return self.receive(path).name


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
    looks = (CandidateViewed, Exported, ScoresSeen)
    return [it for it in case.entries if not isinstance(it.event, looks)]
