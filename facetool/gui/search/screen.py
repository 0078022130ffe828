"""The front door: a probe and its tags, beside the candidates and their scores."""

from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication, QWidget

from facetool.gui.search.pasting import image_reader
from facetool.gui.session import Session
from facetool.gui.widgets.cards import Card, CardGrid
from facetool.gui.widgets.controls import (
    OrEmpty,
    button,
    column,
    combo,
    frame,
    label,
    row,
    scrolling,
    set_role,
    splitter,
)
from facetool.gui.widgets.dialogs import PHOTO_FILTER, ask_for_file, local_paths
from facetool.gui.widgets.face_picker import FacePicker
from facetool.gui.widgets.plots import ScorePlot
from facetool.gui.widgets.query_form import QueryForm
from facetool.imaging.quality import describe_flaws
from facetool.search.results import Candidate
from facetool.wording import LEAD_NOTICE


class SearchScreen(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        opener = button("&Open…", "Open a probe photo (Ctrl+O)", self.ask_for_probe)
        paste = button("&Paste", "Use the clipboard's image as the probe (Ctrl+V)", self.paste)
        self.picker, self.form = FacePicker(session, opener, paste), QueryForm(session)
        self.probe_name = label("Probe", "heading")
        self.go = button("&Search", "Search the gallery (Ctrl+Return)", self.search, "primary")
        self.reason = label(role="muted")
        lengths = [(f"Top {n}", n) for n in (5, 10, 20, 50, 100)]
        tip = "How many candidates to list. A blind case keeps the length of its first search."
        self.top = combo("List length", tip, lengths)
        probe_parts = (
            row(self.probe_name, self.picker.edits, grow=self.probe_name),
            self.picker,
            self.form,
            row(self.go, self.top, grow=self.go),
            self.reason,
        )
        probe_column = scrolling(column(*probe_parts, grow=self.picker, margin=8), "Probe")
        probe_panel = frame(column(probe_column, margin=1), "panel")

        self.verdict, self.explanation = label(role="title"), label()
        self.banner = frame(column(self.verdict, self.explanation, margin=10))
        self.banner.layout().setSpacing(2)  # type: ignore[union-attr]
        self.grid = CardGrid("Candidates", session.workspace.gallery, lines=3)
        self.record = label(role="muted")
        candidates = frame(column(self.banner, self.grid, self.record, grow=self.grid))

        self.plot, self.subject, self.details = ScorePlot(), label(role="heading"), label()
        self.notes = label(role="muted")
        self.compare = button(
            "&Compare side by side", "Examine the pair (Return)", session.compare_candidate
        )
        words = scrolling(column(self.subject, self.details, self.notes, None))
        evidence = column(
            label("Where the scores fall", "heading"), self.plot, words, self.compare, margin=10
        )
        evidence.setStretch(1, 2)
        evidence.setStretch(2, 1)
        results = splitter("results", {candidates: 590, frame(evidence, "panel"): 420})
        self._open_action = button(
            "Open a probe…", "Open a probe photo", self.ask_for_probe, "primary"
        )
        self._enrol_action = button(
            "Enrol a gallery", "Go to Gallery", lambda: session.go_to("Gallery"), "primary"
        )
        self._adjudicate_action = button(
            "Adjudicate", "Go to Compare", session.compare_candidate, "primary"
        )
        self._list = results
        self.results = OrEmpty(
            results, self._open_action, self._enrol_action, self._adjudicate_action
        )
        self.setLayout(
            column(splitter("search", {probe_panel: 310, self.results: 1030}), margin=10)
        )

        self.picker.picked.connect(session.set_probe)
        self.form.edited.connect(session.set_query)
        self.top.activated.connect(
            lambda: session.set_query(
                session.setup.tags, session.setup.matcher, self.top.currentData()
            )
        )
        self.grid.chosen.connect(lambda photo: session.select(photo.subject))
        self.grid.opened.connect(session.compare_candidate)
        self.plot.mark_clicked.connect(
            lambda n: session.select(self.grid.cards.cards[n].photo.subject)
        )
        session.probe_changed.connect(self._show_probe)
        session.query_changed.connect(self._show_query)
        session.result_changed.connect(self._show_result)
        # The list on show belongs to the tags and matcher before this change.
        session.search_started.connect(lambda: self._list.setEnabled(False))
        session.selection_changed.connect(self._show_selection)
        self._show_query()
        self._show_probe()
        self._show_result()

    def ask_for_probe(self) -> None:
        if path := ask_for_file(self, "Open a probe photo", PHOTO_FILTER):
            self._session.open_probe(path)

    def paste(self) -> None:
        self.take(QApplication.clipboard().mimeData())

    def take(self, mime: QMimeData | None) -> None:
        """A dropped or pasted file or image becomes the probe."""
        if mime and (paths := local_paths(mime)):
            self._session.open_probe(paths[0])
        elif mime and (read := image_reader(mime)):
            self._session.open_probe(read)
        else:
            self._session.tasks.failed.emit("That holds no image and no file on this computer.")

    def search(self) -> None:
        self.form.commit()
        if not self._session.is_working:
            self._session.search()

    def _show_query(self) -> None:
        self.form.show_query(self._session.setup.tags, self._session.setup.matcher)
        self.top.setCurrentIndex(self.top.findData(self._session.setup.top))

    def _enable_search(self) -> None:
        """Once it has searched, changes search by themselves, and a repeat is only recorded."""
        session = self._session
        self.go.setEnabled(bool(session.probe and session.probe.face and not session.result))
        self.top.setEnabled(not session.is_blind_search_done)

    def _show_probe(self) -> None:
        probe = self._session.probe
        self.picker.show_probe(probe)
        self.probe_name.setText(f"Probe: {Path(probe.photo.name).name}" if probe else "Probe")
        self._enable_search()

    def _show_result(self) -> None:
        result = self._session.result
        self._list.setEnabled(True)
        self.reason.setText(result.reason if result else "")
        self._enable_search()
        if result is None:
            self.grid.cards.replace([])
            self.plot.show_scores([], [])
            for text in (self.verdict, self.explanation, self.subject, self.details, self.notes):
                text.clear()
            self._show_next_step()
            return
        is_doubtful = result.stands_out and bool(result.probe.quality.warning)
        self.verdict.setText(result.verdict + ", but the probe is poor" * is_doubtful)
        self.explanation.setText(
            " ".join(filter(None, [result.probe.quality.warning, result.explanation, LEAD_NOTICE]))
        )
        set_role(
            self.banner,
            "lead" if result.stands_out and not result.probe.quality.warning else "caution",
        )
        self.grid.cards.replace([self._card(candidate) for candidate in result.candidates])
        self.plot.show_scores(result.curves, [c.score for c in result.candidates], result.histogram)
        searched = f"{result.gallery_subjects:,} subjects searched with {result.matcher.name}."
        legend = "Under each face: how often a stranger gets this far."
        self.record.setText(f"{legend} {searched} {result.history_text}")
        self.notes.setText("\n".join(result.notes))
        self.results.show_content()

    def _show_next_step(self) -> None:
        session, probe = self._session, self._session.probe
        has_no_gallery = session.workspace.gallery.is_empty()
        self._enrol_action.setVisible(has_no_gallery)
        self._open_action.setVisible(not (has_no_gallery or probe or session.is_working))
        self._adjudicate_action.setVisible(session.is_blind_search_done)
        if session.problem:
            words = ("Nothing was searched", session.problem)
        elif session.is_working:
            words = ("Working…", "")
        elif session.is_blind_search_done:
            advice = "This case is blind, so its candidates are shown only for adjudication."
            if session.case_probe and session.case_probe.unblindings:
                advice += " The probe was also scored outside it, so new decisions are not blind."
            words = ("The search is recorded", advice)
        elif has_no_gallery:
            words = ("The gallery is empty", "Enrol the photos to search among, then open a probe.")
        elif probe is None:
            words = ("Start with a probe photo", "Open a file, drop one here, or paste an image.")
        elif probe.face is None:
            words = ("Which face?", probe.describe())
        else:
            words = (
                "Tag the probe, then press Search",
                f"{probe.quality.warning or ''} Leave unknown what you do not know. The first "
                "tags and matcher are recorded as this probe's primary search; after that, each "
                "change searches again.",
            )
        self.results.show_empty(*words)

    def _card(self, candidate: Candidate) -> Card:
        flaws = describe_flaws(candidate.flaws)
        fpir = candidate.fpir_text.replace("at most", "≤")  # The words do not fit a card.
        lines = (candidate.photo.title, flaws or f"score {candidate.score:.2f}", fpir)
        marks = {
            "stands out": candidate.stands_out,
            "true match": candidate.subject == self._session.mate,
        }
        ribbon = ", ".join(words for words, applies in marks.items() if applies)
        return Card(candidate.photo, lines, str(candidate.rank), ribbon)

    def _show_selection(self) -> None:
        result, candidate = self._session.result, self._session.candidate
        self.grid.select_subject(self._session.selected)
        self.compare.setEnabled(candidate is not None)
        if result is None or candidate is None:
            self.plot.select(None, "")
            self.subject.setText("Select a candidate")
            self.details.clear()
            return
        self.plot.select(candidate.rank - 1, f"rank {candidate.rank}")
        self.subject.setText(
            f"Rank {candidate.rank}: {candidate.photo.title} ({candidate.photo.tags})"
        )
        self.details.setText(" ".join([f"Score {candidate.score:.2f}.", *candidate.describe()]))
