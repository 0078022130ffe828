"""Working through a case's candidates: the list and the opinion, around the pair."""

from collections import Counter
from functools import partial

from PySide6.QtCore import QObject, QSignalBlocker, QTimer
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QWidget

from facetool.audit.events.opinion import CONCLUSIONS
from facetool.cases import summary
from facetool.cases.case import CaseCandidate, CaseProbe
from facetool.gui.compare.adjudication import Adjudication
from facetool.gui.compare.opinion_form import Checklist, Conclusion, Marks
from facetool.gui.compare.pair_view import VIEWING_HINT, PairView
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, label, named
from facetool.gui.widgets.dialogs import confirm
from facetool.gui.widgets.layouts import (
    OrEmpty,
    banner,
    column,
    frame,
    grow,
    inner_tabs,
    panel,
    row,
    scrolling,
)
from facetool.gui.widgets.notices import Notices
from facetool.gui.widgets.plots import ScorePlot
from facetool.gui.widgets.tables import TextTable

_KEYS = "1 to 5 conclude and move on. N and P move. Ctrl+Z undoes. Ctrl+K commits."
_NO_DECISION = "No decision has been committed on this candidate."
_SHORT_NAMES = ("Different++", "Different+", "Inconclusive", "Same+", "Same++")
_SHORT: dict[int | None, str] = dict(zip(CONCLUSIONS, _SHORT_NAMES, strict=True))


class Workbench(QObject):
    """The widgets and keys to adjudicate. The screen lays out `candidates`, `panel` and `notes`."""

    def __init__(self, session: Session, pair: PairView, screen: QWidget) -> None:
        super().__init__(screen)
        self._session, self._pair, self._screen = session, pair, screen
        self.model = model = Adjudication(session)
        self._shown: tuple[object, object] = (None, None)
        self._features_scope: object = None
        self.candidates = TextTable("Candidates")
        width = self.candidates.fontMetrics().horizontalAdvance("Candidate Inconclusive disputed")
        self.candidates.setMinimumWidth(width + 56)

        self.notes = Notices("Notes on the searches", most_lines=2)
        self.checklist, self.marks = Checklist(model), Marks(model, pair)
        self.conclusion = Conclusion(model)
        self.opinions, self.figures, self.plot = label(), label(), ScorePlot()
        self.algorithm = OrEmpty(frame(column(self.figures, grow(self.plot))))
        pages = {
            "Features": self.checklist,
            "Marks": self.marks,
            "Opinions": scrolling(column(self.opinions, None), "Opinions"),
            "Algorithm": self.algorithm,
        }
        self.tabs = inner_tabs("Parts of the comparison", pages)
        self.undo = button("Undo", "Take back the last change to a draft (Ctrl+Z)", model.undo)
        tip = "Make decisions of your drafts (Ctrl+K)"
        self.commit = button("Commit", tip, self._ask_to_commit, "primary")
        self.dispute = banner("caution", label("The examiners disagree. See Opinions.", "heading"))
        save_again = button("Save again", "Try to save your drafts", session.save_drafts)
        warning = label("Your latest changes are not saved.", "heading")
        self.unsaved = banner("error", warning, save_again)
        decision = (self.conclusion, row(self.undo, self.commit))
        form = panel(self.unsaved, self.dispute, grow(self.tabs), *decision)

        self.features = named(QPlainTextEdit(tabChangesFocus=True), "The probe's own features")
        self.show_candidates = button(
            "Save, and show the candidates", "It is recorded", self._note_features, "primary"
        )
        advice = "This case is blind. Describe the probe before a candidate can colour your view."
        heading = label("The probe's own features", "heading")
        self.panel = QStackedWidget()
        self.panel.addWidget(panel(heading, label(advice), self.features, self.show_candidates))
        self.panel.addWidget(form)

        keys = {str(n): partial(model.conclude, level) for n, level in enumerate(CONCLUSIONS, 1)}
        commands = {
            "N": lambda: model.go_to(model.position + 1),
            "P": lambda: model.go_to(model.position - 1),
            "Ctrl+Z": model.undo,
            "Ctrl+K": self._ask_to_commit,
        }
        self._shortcuts = [QShortcut(key, screen, run) for key, run in (keys | commands).items()]
        self.is_active = False
        self.candidates.currentCellChanged.connect(lambda position, *_: model.go_to(position))
        model.changed.connect(self._refresh)

    def set_active(self, is_active: bool) -> None:
        """Start or stop adjudicating, and clear all that was on show."""
        self.is_active, self._shown = is_active, (None, None)
        for shortcut in self._shortcuts:
            shortcut.setEnabled(is_active)
        self._pair.hint.setText(VIEWING_HINT)
        for side in self._pair.sides:
            side.set_locked(is_active)
            side.clear()
        # Nothing of one examiner's view may stay behind for the next.
        with QSignalBlocker(self.candidates):
            self.candidates.setRowCount(0)
        for text in (self.opinions, self.figures):
            text.clear()
        self.notes.show_lines([])
        self.marks.is_active = is_active
        self.marks.show_opinion()
        self._refresh()
        if is_active:
            QTimer.singleShot(0, self, self._take_focus)  # After Qt has placed it on the screen.

    def _take_focus(self) -> None:
        probe = self._session.case_probe
        if self.is_active and probe:
            (self.features if probe.needs_features else self.candidates).setFocus()

    def _refresh(self) -> None:
        probe, candidate = self._session.case_probe, self.model.candidate
        if not (self.is_active and probe):
            return
        self._show_photos()
        self.notes.show_lines(summary.note_lines(probe))
        if self.model.scope != self._features_scope:
            self._features_scope = self.model.scope
            self.features.clear()
        self.panel.setCurrentIndex(int(not probe.needs_features))
        self._pair.hint.setText(VIEWING_HINT if probe.needs_features else _KEYS)
        rows = [self._row(it) for it in self.model.candidates]
        longest = ("", "Inconclusive", "disputed")
        self.candidates.refill(("Candidate", "Yours", "State"), rows, longest)
        with QSignalBlocker(self.candidates):
            self.candidates.selectRow(self.model.position)
        for part in (self.checklist, self.marks, self.conclusion):
            part.setEnabled(self.model.can_edit)
            part.show_opinion()
        self.undo.setEnabled(self.model.can_undo)
        drafted = len(self.model.drafted_conclusions)
        self.commit.setEnabled(drafted > 0)
        self.commit.setText(f"Commit {drafted} of {len(rows)}" if drafted else "Commit")
        self.unsaved.setVisible(self.model.unsaved > 0)
        self.dispute.setVisible(bool(candidate and candidate.is_disputed))
        decisions = candidate.decisions if candidate else []
        blocks = ["\n".join(summary.decision_lines(it)) for it in decisions]
        if probe.has_withheld_opinions:
            blocks.append(summary.WITHHELD)
        self.opinions.setText("\n\n".join(blocks) or _NO_DECISION)
        self._show_figures(probe, candidate)

    def _show_photos(self) -> None:
        """Load a photo only when it changes, since each view of a candidate is recorded."""
        case, probe, candidate = self._session.case, self._session.case_probe, self.model.candidate
        assert case and probe
        cases, (left, right) = self._session.workspace.cases, self._pair.sides
        state = probe.states[-1].uid
        album = candidate and (case.viewer, candidate.key, len(candidate.photos))
        if state != self._shown[0]:
            title = f"Probe {probe.number}: {probe.file_name}"
            left.show_album([(None, lambda: cases.open_probe(probe))], title)
        if not (candidate and candidate.photos):
            right.clear("Expunged" if candidate else "No candidate yet", "")
        elif album != self._shown[1]:
            view = partial(cases.view_candidate, case.name, candidate.key)
            photos = [(it.date, partial(view, n)) for n, it in enumerate(candidate.photos)]
            right.show_album(photos, "")
        right.title.setText(candidate.title if candidate else "Candidate")
        self._shown = state, album

    def _show_figures(self, probe: CaseProbe, candidate: CaseCandidate | None) -> None:
        listings = probe.listings(candidate.key) if candidate else []
        if not listings:
            self.figures.clear()
            self.plot.show_scores([], [])
            self.algorithm.show_empty("Hidden", "Commit a decision on every candidate first.")
            return
        search, listing = listings[-1]
        poor = probe.photo and probe.photo.quality.warning
        self.figures.setText(
            f"{summary.marked(f'Rank {listing.rank}', listing)}, score {listing.score:.2f} with "
            f"{search.matcher}. {summary.rates_text(listing)} {search.verdict}. {poor or ''}"
        )
        self.plot.show_scores(search.curves, [listing.score])
        self.plot.select(0, "this pair")
        self.algorithm.show_content()

    def _row(self, candidate: CaseCandidate) -> tuple[str, str, str]:
        conclusion = _SHORT.get(self.model.opinion_of(candidate).conclusion, "")
        state = "disputed" if candidate.is_disputed else "decided" if conclusion else ""
        is_blind = candidate.subject is None and not candidate.is_expunged
        title = candidate.key if is_blind else candidate.title  # The header says "Candidate".
        return title, conclusion, "draft" if self.model.draft_of(candidate) else state

    def _note_features(self) -> None:
        if probe := self._session.case_probe:
            text, cases = self.features.toPlainText(), self._session.workspace.cases
            self._session.change_case(
                lambda name: cases.note_features(name, probe.id, text), self._begin
            )

    def _begin(self) -> None:
        self.features.clear()
        self.candidates.setFocus()

    def _ask_to_commit(self) -> None:
        if drafted := Counter(self.model.drafted_conclusions):
            counts = [f"{text}: {drafted[it]}" for it, text in CONCLUSIONS.items() if drafted[it]]
            question = "Commit these drafts? A decision can be superseded, but never undone."
            text = "\n".join([question, "", *counts])
            confirm(self._screen, text, "Commit", self.model.commit, is_default=True)
