"""The cases, and all that the chosen one holds."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QCheckBox, QMenu, QPushButton, QWidget

from facetool.cases import summary
from facetool.cases.archive.file import EXTENSION
from facetool.cases.archive.importing import Receipt
from facetool.cases.case import CaseProbe, CaseSearch
from facetool.cases.details import detail_lines
from facetool.cases.report.outcomes import leads_of
from facetool.gui.cases.case_list import CaseList
from facetool.gui.cases.dialogs import DeletionDialog, DetailsDialog
from facetool.gui.cases.new_leads import NewLeads
from facetool.gui.session import Session
from facetool.gui.widgets.controls import (
    button,
    check_box,
    combo,
    label,
    link_to,
    set_role,
    text_field,
)
from facetool.gui.widgets.dialogs import ask_for_file, ask_to_save, confirm, file_filter
from facetool.gui.widgets.layouts import (
    OrEmpty,
    banner,
    column,
    frame,
    grow,
    panel,
    row,
    scrolling,
    splitter,
)
from facetool.gui.widgets.notices import Notices
from facetool.gui.widgets.tables import TextTable
from facetool.tags import slug
from facetool.wording import signed_by

_ARCHIVES = file_filter("Case archives", [EXTENSION])


class CasesScreen(QWidget):
    """The screen that opens, annotates, imports and exports cases."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._workspace = session, session.workspace
        self._lane = session.tasks.lane()
        self.status = label()
        self._written: Path | None = None
        self.open_report = button("Open to &print", "Open it in your PDF viewer", self._open_report)
        self._footer = banner("lead", self.status, self.open_report)
        self._footer.hide()
        self.content = OrEmpty(self._case_pane())
        panes = splitter("cases", {self._list_pane(): 270, self.content: 1070})
        self.new_leads = NewLeads(session)
        self.setLayout(column(self.new_leads, grow(panes), self._footer, margin=10))
        # A stray key on arriving here must not change the name on the record.
        self.setTabOrder(self._checker, self.examiner)
        session.case_changed.connect(self._show_case)
        self._show_case()

    def showEvent(self, event: QShowEvent) -> None:
        self._session.reload_case()  # A second examiner may have worked on it.

    def _list_pane(self) -> QWidget:
        session = self._session
        self.examiner = text_field("Your name on the record")
        self.examiner.editingFinished.connect(lambda: session.set_examiner(self.examiner.text()))
        self.listing = CaseList(session)
        self.name = text_field("Name of a new case")
        self.blind = check_box(
            "&Blind", "Hide names, scores and ranks until the decisions are committed"
        )
        self.name.returnPressed.connect(self._create)
        self.new = button("&New case", "Open a case with this name", self._create, "primary")
        ask = partial(ask_for_file, self, "Import a case archive", _ARCHIVES, self._import)
        importer = button("Import…", "Import a case archive, or a review that has come back", ask)
        self._checker = button(
            "Check the log", "Read and verify the audit log", session.log_requested.emit
        )
        return panel(
            label("Examiner", "heading"),
            self.examiner,
            label("Cases", "heading"),
            grow(self.listing),
            self.name,
            row(self.blind, self.new),
            row(importer, self._checker),
        )

    def _case_pane(self) -> QWidget:
        session, cases, exports = self._session, self._workspace.cases, self._workspace.exports
        self.title, change = label(role="title"), session.change_case
        save_report = partial(self._save, "Save the report", exports.report, ".pdf")
        self.report = button("&Report…", "Write the PDF report", save_report)
        save_lead = partial(self._save, "Save the lead report", exports.lead_report, "-lead.pdf")
        self.lead = button(
            "&Lead report…", "One page for the detective, once a candidate is a lead", save_lead
        )
        self.edit = button("&Details…", "Its reference, requester, assignee and so on", self._edit)
        more, menu = QPushButton("More"), QMenu(self)
        more.setMenu(menu)
        for_review = partial(exports.archive, for_review=True)
        for text, write, suffix in (
            ("Export the lists as CSV…", exports.candidate_lists, ".csv"),
            ("Export the lists as JSON…", exports.candidate_lists, ".json"),
            ("Export the whole case…", exports.archive, EXTENSION),
            ("Export for a second examiner…", for_review, EXTENSION),
        ):
            menu.addAction(text, partial(self._save, text.rstrip("…"), write, suffix))
        menu.addSeparator()
        self._reveal = menu.addAction("Reveal what is withheld…", self._ask_to_reveal)
        self._delete = menu.addAction("Delete this closed case…", self._ask_to_delete)
        self.closed = QCheckBox("Closed")
        self.hold = check_box("Legal hold", "Nobody in the case can be expunged while this is set")
        self.closed.clicked.connect(self._set_closed)
        self.hold.clicked.connect(lambda on: change(lambda name: cases.set_hold(name, on)))

        self.probes, self.about = combo("Probe", "The case's probes"), label(role="muted")
        self.probes.activated.connect(lambda: session.choose_case_probe(self.probes.currentData()))
        tip = "Repeat the latest search, and show who is new"
        self.again = button("Search a&gain", tip, self._search_again)
        reopen = button("&Open in Search", "Load the probe as it was left", self._open_in_search)
        adjudicate = link_to(session, "Compare", "&Adjudicate", "Work through the candidates")
        self.searches, self.candidates = TextTable("Searches"), TextTable("Candidates")
        # Cut in the middle, one examiner's name would run into another's conclusion.
        self.candidates.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.searches.itemSelectionChanged.connect(self._show_candidates)
        probe_row = row(grow(self.probes), reopen, self.again, adjudicate)
        self.warnings, self.opinions = Notices("Notes on the search"), Notices("Conclusions", 4)
        self.candidates.itemSelectionChanged.connect(self._show_opinions)
        self.listed = OrEmpty(self.candidates)
        lists = (self.searches, self.warnings, grow(self.listed), self.opinions)
        details = column(probe_row, self.about, *lists)
        to_search = link_to(session, "Search", "Go to Search", "Open a probe")
        to_compare = button("Go to Compare", "Examine a pair", partial(session.go_to, "Compare"))
        self._probe = OrEmpty(frame(details), to_search, to_compare)

        self.notes, self.note = label(), text_field("Add a note to the case, and press Return")
        self.note.returnPressed.connect(self._add_note)
        self._notes_area = scrolling(column(self.notes, None), "Notes")
        self._notes_area.setFixedHeight(60)
        self.filed = label(role="muted")
        header = row(grow(self.title), self.closed, self.hold, self.lead, self.report, more)
        self.imports = Notices("Imports", most_lines=2)
        top = (header, row(grow(self.filed), self.edit), self.imports)
        return frame(column(*top, grow(self._probe), self._notes_area, self.note))

    def _create(self) -> None:
        cases, name, blind = self._workspace.cases, self.name.text(), self.blind.isChecked()
        self._lane.start(
            "Opening a case", lambda _: cases.create(name, blind=blind).name, self._enter
        )

    def _edit(self) -> None:
        def save(typed: dict) -> None:
            self._session.change_case(lambda name: self._workspace.cases.describe(name, **typed))

        if case := self._session.case:
            DetailsDialog(self, case, save).open()

    def _ask_to_delete(self) -> None:
        session, case = self._session, self._session.case
        assert case

        def delete(reason: str) -> None:
            session.open_case(None)
            self._lane.start(
                "Deleting the case",
                lambda _: self._workspace.delete_case(case.name, reason),
                lambda _: session.reload_case(),
            )

        DeletionDialog(self, case, delete).open()

    def _import(self, archive: Path) -> None:
        exports = self._workspace.exports
        self._lane.start("Importing", lambda _: exports.receive(archive), self._show_receipt)

    def _show_receipt(self, receipt: Receipt) -> None:
        self._enter(receipt.name)
        self._say(str(receipt), role="lead" if receipt.signer else "caution")

    def _enter(self, name: str) -> None:
        self.name.clear()
        self._session.open_case(name)

    def _set_closed(self, is_closed: bool) -> None:
        session = self._session

        def ask(count: int, go_ahead: Callable[[], None]) -> None:
            question = f"{summary.drafts_left(count)}\n\nClose the case all the same?"
            confirm(self, question, "Close the case", go_ahead)

        if is_closed:
            self.closed.setChecked(False)  # Until it is.
            session.close_case(ask)
        else:
            session.change_case(lambda name: self._workspace.cases.set_closed(name, False))

    def _save(self, title: str, write: Callable[[str, Path], Path], suffix: str) -> None:
        assert self._session.case
        name, change = self._session.case.name, self._session.change_case

        def say(out: Path) -> None:
            if suffix == EXTENSION:
                self._say(f"Wrote {out}, {signed_by(self._workspace.exports.fingerprint())}.")
            else:
                self._say(f"Wrote {out}.", out)

        def save(out: Path) -> None:
            change(lambda _: write(name, out), partial(say, out))

        ask_to_save(self, title, f"{slug(name)}{suffix}", save)

    def _say(self, text: str, written: Path | None = None, role: str = "lead") -> None:
        self._written = written
        set_role(self._footer, role)
        self.status.setText(text)
        self.open_report.setVisible(bool(written and written.suffix.lower() == ".pdf"))
        self._footer.show()

    def _open_report(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._written))):
            self._session.refuse(f"No program is set up to open {self._written}.")

    def _ask_to_reveal(self) -> None:
        question = "See what is withheld without giving your own opinion? This is recorded."
        reveal = partial(self._session.change_case, self._workspace.cases.reveal)
        confirm(self, question, "Reveal", reveal)

    def _add_note(self) -> None:
        cases, text = self._workspace.cases, self.note.text()
        self._session.change_case(lambda name: cases.add_note(name, text), self.note.clear)

    def _search_again(self) -> None:
        if (case := self._session.case) and (probe := self._session.case_probe):
            self._lane.start(
                "Searching",
                lambda job: self._workspace.cases.search_again(case.name, probe.id, job),
                lambda _: self._session.reload_case(),
            )

    def _open_in_search(self) -> None:
        self._session.reopen_case_probe()
        self._session.go_to("Search")

    def _show_case(self) -> None:
        case, probe = self._session.case, self._session.case_probe
        self.examiner.setText(self._workspace.audit.examiner)
        for table in (self.searches, self.candidates):
            with QSignalBlocker(table):  # Their selections are of the case as it was.
                table.clearSelection()
                table.setRowCount(0)
        self.about.clear()
        self.notes.clear()
        for notices in (self.imports, self.warnings, self.opinions):
            notices.show_lines([])
        if case is None:
            self._show_no_case()
            return
        self.content.show_content()
        is_unsigned = any(not it.event.signer for it in case.imports)
        self.imports.show_lines(summary.import_lines(case)[::-1], "caution" if is_unsigned else "")
        self.title.setText(f"{case.name} ({case.status})")
        self.closed.setChecked(case.is_closed)
        self.hold.setChecked(case.is_on_hold)
        self._reveal.setEnabled(case.has_withheld_parts)
        self._delete.setEnabled(case.is_closed and not case.is_on_hold)
        self.lead.setEnabled(any(map(leads_of, case.probes)))
        filed = (f"{name}: {value}" for name, value in detail_lines(case.details))
        self.filed.setText("   ·   ".join(filed) or "No reference, requester or date yet.")
        for control in (self.note, self.edit):
            control.setEnabled(not case.is_closed)
        self.again.setEnabled(not (case.is_closed or (probe and probe.is_examination)))
        notes = (f"{summary.signature(e)}: {e.event.text}" for e in reversed(case.notes))
        self.notes.setText("\n".join(notes))
        self._notes_area.setVisible(bool(case.notes))
        if probe is None:
            advice = "Your work is now recorded in this case. Open a probe in Search, or a pair "
            advice += "of photos in Compare."
            self._probe.show_empty("No probe yet", advice)
            return
        self.probes.clear()
        for each in case.probes:
            self.probes.addItem(each.title, each.id)
        self.probes.setCurrentIndex(probe.number - 1)
        self.about.setText("\n".join(line[:300] for line in summary.probe_lines(probe)[-5:]))
        self.searches.fill_used(summary.SEARCH_HEADERS, summary.search_rows(probe))
        self.searches.fit_height(most_rows=4)
        self.searches.setVisible(bool(probe.searches))
        self.searches.selectRow(len(probe.searches) - 1)
        self._show_candidates()
        self._probe.show_content()

    def _show_no_case(self) -> None:
        session = self._session
        self._footer.hide()  # It may name the last case's report.
        if session.case_problem:
            advice = "The reason is above. Nothing can be searched, decided or exported in it. "
            advice += "You can work in another case, or restore a backup from the Workspace menu."
            self.content.show_empty(f"Case {session.case_name} cannot be shown", advice)
        elif session.case_name:
            self.content.show_empty(f"Opening case {session.case_name}…")
        elif not session.case_names:
            advice = "A case keeps the searches, decisions and reports of one investigation. "
            advice += "Type its name on the left, and press New case."
            self.content.show_empty("No case yet", advice)
        else:
            advice = "Choose one, or name a new one. It saves itself as you work."
            self.content.show_empty("No case is open", advice)

    def _selected_search(self, probe: CaseProbe) -> CaseSearch | None:
        position = self.searches.selected_row()
        return None if position is None else probe.searches[position]

    def _show_candidates(self) -> None:
        if probe := self._session.case_probe:
            search = self._selected_search(probe)
            self.warnings.show_lines(summary.note_lines(probe, search))
            rows = summary.candidate_rows(probe, search)
            self.candidates.fill_used(summary.CANDIDATE_HEADERS, rows)
            if rows:
                # One disagreement or lead among twenty rows is easily missed.
                listed = [it for it, _ in summary.listed_candidates(probe, search)]
                weights = [(it.is_disputed, it.is_lead) for it in listed]
                self.candidates.selectRow(weights.index(max(weights)))
                self.listed.show_content()
            elif probe.needs_features:
                self.listed.show_empty("The candidates are hidden", "Press Adjudicate to begin.")
            else:
                self.listed.show_empty("No candidate yet", "Press Open in Search, and search.")

    def _show_opinions(self) -> None:
        """Their column is too narrow for two examiners, least of all two of one name."""
        probe, position = self._session.case_probe, self.candidates.selected_row()
        if probe is None or position is None:
            self.opinions.show_lines([])
            return
        candidate, _ = summary.listed_candidates(probe, self._selected_search(probe))[position]
        role = "caution" if candidate.is_disputed else "lead"
        lines = summary.standing_conclusions(candidate)
        # Its row may be out of view, and the conclusions must not pass for another's.
        self.opinions.show_lines(lines and [f"On {candidate.title}:", *lines], role)
        table = self.candidates
        QTimer.singleShot(0, self, lambda: table.scrollTo(table.currentIndex()))  # Once laid out.
