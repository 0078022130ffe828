"""Working through a case's candidates: the list and the opinion, around the pair."""

from collections import Counter
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QWidget

from facetool.audit.events.opinion import CONCLUSIONS
from facetool.cases import adjudicating, summary
from facetool.cases.case import CaseCandidate, CaseProbe
from facetool.gui.compare.adjudication import Adjudication
from facetool.gui.compare.candidate_list import CandidateList
from facetool.gui.compare.opinion_form import Checklist, Conclusion, Marks
from facetool.gui.compare.pair_view import VIEWING_HINT, PairView
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, combo, label, named
from facetool.gui.widgets.dialogs import ask_to_save, confirm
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
from facetool.tags import slug
from facetool.wording import counted

_KEYS = "1 to 5 conclude and move on. N and P move. R gives reasons. Ctrl+Z undoes. Ctrl+K commits."
_NO_DECISION = "No decision has been committed on this candidate."
_SETTLING = "You can settle it with your conclusion and reasons."


class Workbench(QObject):
    """The widgets and keys to adjudicate. The screen lays out `sidebar`, `panel` and `notes`."""

    def __init__(self, session: Session, pair: PairView, screen: QWidget) -> None:
        super().__init__(screen)
        self._session, self._pair, self._screen = session, pair, screen
        self.model = model = Adjudication(session)
        self._shown: tuple[object, object] = (None, None)
        self._features_scope: object = None
        self.candidates, self.probes = CandidateList(session), combo("Probe", "The case's probes")
        self.probes.setSizeAdjustPolicy(
            self.probes.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.probes.activated.connect(lambda: session.choose_case_probe(self.probes.currentData()))
        tip = "Examine a questioned photo against a file or a gallery subject"
        self.new_pair = button("&New 1:1", tip, lambda: None)
        tip = "Save this pair as a picture, with your marks and conclusion"
        self.export = button("E&xport pair…", tip, self._ask_to_export)
        self.exported = Notices("The exported picture")
        buttons = row(self.new_pair, self.export)
        self.sidebar = frame(column(self.probes, grow(self.candidates), self.exported, buttons))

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
        self._opinions_tab = list(pages).index("Opinions")
        self.undo = button("Undo", "Take back the last change to a draft (Ctrl+Z)", model.undo)
        tip = "Make decisions of your drafts (Ctrl+K)"
        self.commit = button("Commit", tip, self._ask_to_commit, "primary")
        tip = "End the disagreement with your conclusion and reasons"
        self.settle = button("&Settle…", tip, self._ask_to_settle)
        self.dispute_text = label(role="heading")
        self.dispute = banner("caution", self.dispute_text, self.settle)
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
            "R": self.conclusion.note.setFocus,
            "Esc": self._return_to_list,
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
        self.candidates.show_rows([], [])
        for text in (self.opinions, self.figures, self.dispute_text, self.probes):
            text.clear()
        for notices in (self.notes, self.exported):
            notices.show_lines([])
        self.marks.is_active = is_active
        self.marks.show_opinion()
        self._refresh()
        if is_active:
            QTimer.singleShot(0, self, self._take_focus)  # After Qt has placed it on the screen.

    def _take_focus(self) -> None:
        probe = self._session.case_probe
        if self.is_active and probe:
            (self.features if probe.needs_features else self.candidates).setFocus()

    def _return_to_list(self) -> None:
        self.marks.stop()
        self._take_focus()

    def _refresh(self) -> None:
        probe, candidate = self._session.case_probe, self.model.candidate
        if not (self.is_active and probe):
            return
        self._show_photos()
        self.notes.show_lines(adjudicating.warning_lines(probe))
        if self.model.scope != self._features_scope:
            self._features_scope = self.model.scope
            self.features.clear()
        self.panel.setCurrentIndex(int(not probe.needs_features))
        self._pair.hint.setText(VIEWING_HINT if probe.needs_features else _KEYS)
        self._show_lists(probe)
        for part in (self.checklist, self.marks, self.conclusion):
            part.setEnabled(self.model.can_edit)
            part.show_opinion()
        self.undo.setEnabled(self.model.can_undo)
        drafted = len(self.model.concluded_drafts)
        self.commit.setEnabled(drafted > 0)
        listed = len(self.model.candidates)
        self.commit.setText(f"Commit {drafted} of {listed}" if drafted else "Commit")
        self.unsaved.setVisible(self.model.unsaved > 0)
        self.export.setEnabled(bool(probe.photo and candidate and candidate.photos))
        self._show_dispute(candidate)
        decisions = candidate.decisions if candidate else []
        blocks = ["\n".join(summary.decision_lines(it)) for it in decisions]
        if probe.has_withheld_opinions:
            blocks.append(summary.WITHHELD)
        self.opinions.setText("\n\n".join(blocks) or _NO_DECISION)
        # To a further examiner, a decided pair would otherwise look untouched.
        count = len(candidate.standing) if candidate else 0
        self.tabs.setTabText(self._opinions_tab, f"Opinions ({count})" if count else "Opinions")
        self._show_figures(probe, candidate)

    def _show_photos(self) -> None:
        """Load a photo only when it changes, since each view of a candidate is recorded."""
        case, probe, candidate = self._session.case, self._session.case_probe, self.model.candidate
        assert case and probe
        cases, (left, right) = self._session.workspace.cases, self._pair.sides
        state = probe.states[-1].uid
        album = candidate and (case.viewer, candidate.key, len(candidate.photos))
        if state != self._shown[0]:
            left.show_album([(None, lambda: cases.open_probe(probe))], probe.title)
        if not (candidate and candidate.photos):
            advice = "Note the probe's own features first." if probe.needs_features else ""
            right.clear("Expunged" if candidate else "No candidate yet", advice)
        elif album != self._shown[1]:
            view = partial(cases.view_candidate, case.name, candidate.key)
            photos = [(it.date, partial(view, n)) for n, it in enumerate(candidate.photos)]
            right.show_album(photos, "")
            self.exported.show_lines([])
        right.title.setText(adjudicating.title_of(probe, candidate) if candidate else "Candidate")
        self._shown = state, album

    def _show_lists(self, probe: CaseProbe) -> None:
        assert self._session.case
        model, probes = self.model, self._session.case.probes
        listed = [
            (self.probes.itemText(n), self.probes.itemData(n)) for n in range(self.probes.count())
        ]
        if listed != [(it.title, it.id) for it in probes]:  # Or an open list would close.
            self.probes.clear()
            for each in probes:
                self.probes.addItem(each.title, each.id)
        self.probes.setCurrentIndex(probe.number - 1)
        texts = []
        for it in model.candidates:
            states = adjudicating.state_lines(it, model.opinion_of(it), bool(model.draft_of(it)))
            texts.append("\n".join([adjudicating.title_of(probe, it), *states]))
        photos = [next(iter(it.photos), None) for it in model.candidates]
        self.candidates.show_rows(texts, photos, model.position)

    def _show_dispute(self, candidate: CaseCandidate | None) -> None:
        settlement, opinion = candidate and candidate.settlement, self.model.opinion
        self.dispute.setVisible(bool(settlement or (candidate and candidate.is_disputed)))
        disagreement = (
            f"The examiners disagree. {_SETTLING if self.model.may_settle else 'See Opinions.'}"
        )
        self.dispute_text.setText(
            summary.settlement_text(settlement) if settlement else disagreement
        )
        self.settle.setVisible(self.model.may_settle)
        self.settle.setEnabled(opinion.conclusion is not None and bool(opinion.note.strip()))

    def _show_figures(self, probe: CaseProbe, candidate: CaseCandidate | None) -> None:
        if not (figures := adjudicating.figures_of(probe, candidate) if candidate else None):
            self.figures.clear()
            self.plot.show_scores([], [])
            self.algorithm.show_empty("Hidden", "Commit a decision on every candidate first.")
            return
        text, score, curves = figures
        self.figures.setText(text)
        self.plot.show_scores(curves, [score])
        self.plot.select(0, "this pair")
        self.algorithm.show_content()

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
        if drafts := self.model.concluded_drafts:
            drafted = Counter(it.conclusion for it in drafts)
            counts = [f"{text}: {drafted[it]}" for it, text in CONCLUSIONS.items() if drafted[it]]
            lines = ["Commit these drafts? A decision can be superseded, but never undone.", ""]
            lines += counts
            if bare := sum(it.lacks_reason for it in drafts):
                lines += [
                    "",
                    f"No reason is given in {counted(bare, 'draft')}. {summary.NO_REASON}",
                ]
            confirm(self._screen, "\n".join(lines), "Commit", self.model.commit, is_default=True)

    def _ask_to_settle(self) -> None:
        question = "Settle the disagreement? Your decision will count, and all stay on record."
        text = f"{question}\n\n{self.model.opinion.conclusion_text}"
        confirm(self._screen, text, "Settle", self.model.settle)

    def _ask_to_export(self) -> None:
        case, candidate = self._session.case, self.model.candidate
        if not (case and candidate):
            return
        exports, photo = self._session.workspace.exports, self._pair.right.photos.currentIndex()

        def save(out: Path) -> None:
            self.model.after_saving(
                lambda name: exports.picture(name, candidate.key, out, photo),
                lambda: self.exported.show_lines([f"Wrote {out}."], "lead"),
            )

        ask_to_save(self._screen, "Export the pair", f"{slug(case.name)}-{candidate.key}.png", save)
