"""A probe and its tags, beside the candidates and their scores."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from facetool.gui.search.batch import BatchList
from facetool.gui.search.pasting import image_reader
from facetool.gui.search.stills import StillList
from facetool.gui.search.video import VideoBar
from facetool.gui.session import Session
from facetool.gui.widgets.cards import Card, CardGrid
from facetool.gui.widgets.controls import button, combo, label, link_to, set_role
from facetool.gui.widgets.dialogs import ask_for_files, file_filter, local_paths
from facetool.gui.widgets.face_picker import FacePicker
from facetool.gui.widgets.layouts import (
    OrEmpty,
    column,
    frame,
    grow,
    panel,
    row,
    scrolling,
    splitter,
)
from facetool.gui.widgets.notices import Notices
from facetool.gui.widgets.plots import ScorePlot
from facetool.gui.widgets.query_form import QueryForm
from facetool.imaging.pages import PICTURE_EXTENSIONS
from facetool.imaging.quality import describe_flaws
from facetool.intake.transaction import TRANSACTION_EXTENSIONS
from facetool.intake.video import VIDEO_EXTENSIONS, is_video
from facetool.search.rank_changes import BALANCED_MEANING, RankChanges
from facetool.search.results import Candidate
from facetool.wording import LEAD_NOTICE

_PROBE_FILTER = file_filter(
    "Photos, videos and ANSI/NIST records",
    PICTURE_EXTENSIONS | VIDEO_EXTENSIONS | TRANSACTION_EXTENSIONS,
)


class SearchScreen(QWidget):
    """The screen that searches the gallery with a probe, or with a batch of them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        opener = button("&Open…", "Open a photo, a video or several (Ctrl+O)", self.ask_for_probe)
        paste = button("&Paste", "Use the clipboard's image as the probe (Ctrl+V)", self.paste)
        self.picker, self.form = FacePicker(session, opener, paste), QueryForm(session)
        self.stills, self.video = StillList(session), VideoBar(session)
        self.picker.put_below_photo(self.video)
        self.batch = BatchList(session, self._open_file)
        self.probe_name = label("Probe", "heading")
        self.go = button("&Search", "Search the gallery (Ctrl+Return)", self.search, "primary")
        self.reason = label(role="muted")
        lengths = [(f"Top {n}", n) for n in (5, 10, 20, 50, 100)]
        tip = "How many candidates to list. A blind case keeps the length of its first search."
        self.top = combo("List length", tip, lengths)
        heading = row(grow(self.probe_name), self.picker.edits)
        start = row(grow(self.go), self.top)
        start.setContentsMargins(9, 0, 9, 8)
        probe_column = column(heading, grow(self.picker), self.stills, self.form, margin=8)
        # Search stays in view, however far a video and its stills make the rest scroll.
        probe_area = grow(scrolling(probe_column, "Probe"))
        probe_panel = frame(column(probe_area, start, margin=1, gap=0), "panel")

        self.verdict, self.explanation = label(role="title"), label()
        self.banner = frame(column(self.verdict, self.explanation, margin=10, gap=2))
        self.grid = CardGrid("Candidates", session.workspace.gallery, lines=3)
        self.record = label(role="muted")
        tip = f"Mark how far each candidate has moved. This is recorded. {BALANCED_MEANING}"
        self.movement = button("Show rank chan&ges", tip, session.show_movement)
        self.legend = label(role="muted")
        key = row(grow(self.legend), self.movement)
        candidates = frame(column(self.banner, key, grow(self.grid), self.record))

        self.plot, self.subject, self.details = ScorePlot(), label(role="heading"), label()
        self.notes = label(role="muted")
        compare = session.compare_candidate
        self.compare = button("&Compare side by side", "Examine the pair (Return)", compare)
        words = scrolling(column(self.subject, self.details, self.notes, self.reason, None))
        title = label("Is anyone clear of the crowd?", "heading")
        evidence = panel(title, grow(self.plot, 2), grow(words), self.compare)
        self._list = splitter("results", {candidates: 590, evidence: 420})
        self._open = button(
            "Open a probe…", "Open a photo or a video", self.ask_for_probe, "primary"
        )
        self._enrol = link_to(session, "Gallery", "Enrol a gallery", "Go to Gallery")
        self._adjudicate = button("Adjudicate", "Go to Compare", compare, "primary")
        self.results = OrEmpty(self._list, self._open, self._enrol, self._adjudicate)
        self.warnings = Notices("Notes on the search", most_lines=6)
        outcome = frame(column(self.batch, self.warnings, grow(self.results)))
        panes = splitter("search", {probe_panel: 310, outcome: 1030})
        self.setLayout(column(panes, margin=10))

        self.picker.picked.connect(session.set_probe)
        self.form.edited.connect(session.set_query)
        self.top.activated.connect(self._set_length)
        self.grid.chosen.connect(lambda photo: session.select(photo.subject))
        self.grid.opened.connect(session.compare_candidate)
        self.plot.mark_clicked.connect(self._select_mark)
        session.probe_changed.connect(self._show_probe)
        self.video.changed.connect(self._enable_search)
        self.batch.changed.connect(self._show_result)
        session.query_changed.connect(self._show_query)
        session.result_changed.connect(self._show_result)
        # The list on show belongs to the tags and matcher before this change.
        session.search_started.connect(lambda: self._list.setEnabled(False))
        session.selection_changed.connect(self._show_selection)
        session.movement.changed.connect(self._show_movement)
        self._show_query()
        self._show_probe()
        self._show_result()

    def ask_for_probe(self) -> None:
        """Ask for a file to open as the probe, or for several as a batch."""
        if paths := ask_for_files(self, "Open a probe, or several", _PROBE_FILTER):
            self.open_paths(paths)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Open one file as the probe, or several files or a folder as a batch."""
        if len(paths) > 1 or paths[0].is_dir():
            self.batch.open(paths)
        else:
            self._open_file(paths[0])

    def paste(self) -> None:
        """Open the clipboard's file or image as the probe."""
        self.take(QApplication.clipboard().mimeData())

    def take(self, mime: QMimeData | None) -> None:
        """Open a dropped or pasted file or image as the probe."""
        if mime and (paths := local_paths(mime)):
            self.open_paths(paths)
        elif mime and (read := image_reader(mime)):
            self._session.open_probe(read)
        else:
            self._session.refuse("That holds no image and no file on this computer.")

    def search(self) -> None:
        """Search with the tags as they stand, unless a search is under way."""
        self.form.commit()
        if self.batch.waiting:
            self.batch.search()
        elif not (self._session.is_working or self.video.is_working):
            self._session.search()

    def _open_file(self, path: Path) -> None:
        if is_video(path):
            self.video.open(path)
        else:
            self._session.open_probe(path)

    def _set_length(self) -> None:
        setup = self._session.setup
        self._session.set_query(setup.tags, setup.matcher, self.top.currentData())

    def _select_mark(self, position: int) -> None:
        self._session.select(self.grid.cards.cards[position].photo.subject)

    def _show_query(self) -> None:
        self.form.show_query(self._session.setup.tags, self._session.setup.matcher)
        self.top.setCurrentIndex(self.top.findData(self._session.setup.top))

    def _enable_search(self) -> None:
        """Once it has searched, changes search by themselves, and a repeat is only recorded."""
        session = self._session
        has_face, waiting = session.probe and session.probe.face, self.batch.waiting
        self.go.setText(f"&Search all {waiting:,}" if waiting else "&Search")
        is_done = session.result or session.is_blind_search_done
        is_due = has_face and not (is_done or self.video.is_working)
        self.go.setEnabled(bool(waiting or is_due))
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
        self.warnings.show_lines(result.cautions if result else self._session.blind_search_notes)
        if result is None:
            self.grid.cards.replace([])
            self.plot.show_scores([], [])
            for text in (self.verdict, self.explanation, self.subject, self.details, self.notes):
                text.clear()
            self._show_next_step()
            return
        warning = result.probe.quality.warning
        doubt = ", but the probe is poor" if result.stands_out and warning else ""
        self.verdict.setText(result.verdict + doubt)
        self.explanation.setText(" ".join(filter(None, [warning, result.explanation, LEAD_NOTICE])))
        is_doubtful = warning or result.candidates[0].is_probe_file
        set_role(self.banner, "lead" if result.stands_out and not is_doubtful else "caution")
        scores = [it.score for it in result.candidates]
        self.plot.show_scores([], scores, result.histogram, result.stands_out_from)
        searched = f"{result.gallery_subjects:,} subjects searched with {result.matcher.name}."
        self.record.setText(f"{searched} {result.history_text}")
        self.notes.setText("\n".join(result.notes[len(result.cautions) :]))  # Those are above.
        self.notes.setVisible(bool(self.notes.text()))
        self._show_movement()
        self.results.show_content()

    def _show_movement(self) -> None:
        session = self._session
        if not (result := session.result):
            return
        self.movement.setVisible(not (result.is_balanced or session.movement.changes))
        self.movement.setEnabled(not session.movement.is_working)
        words = ["Under each face: how often a stranger gets this far by chance."]
        if self._changes:
            words.append("Arrows: places moved from the balanced matcher, the one for everyone.")
        self.legend.setText(session.movement.problem or " ".join(words))
        self.grid.cards.replace([self._card(candidate) for candidate in result.candidates])
        self._show_selection()
        # The words above the list may yet take another line from it.
        QTimer.singleShot(0, self, lambda: self.grid.scrollTo(self.grid.currentIndex()))

    @property
    def _changes(self) -> RankChanges | None:
        result = self._session.result
        return self._session.movement.changes if result and not result.is_balanced else None

    def _show_next_step(self) -> None:
        session, probe = self._session, self._session.probe
        has_no_gallery = session.workspace.gallery.is_empty()
        self._enrol.setVisible(has_no_gallery)
        is_idle = not (probe or session.is_working or self.batch.is_listed)
        self._open.setVisible(is_idle and not has_no_gallery)
        self._adjudicate.setVisible(session.is_blind_search_done)
        if session.problem:
            words = ("Nothing was searched", session.problem)
        elif session.is_working or (self.batch.is_working and not probe):
            words = ("Working…", "The status bar shows the progress, and can cancel it.")
        elif session.is_blind_search_done:
            advice = "This case is blind, so its candidates are shown only for adjudication."
            if session.case_probe and session.case_probe.unblindings:
                advice += " The probe was also scored outside it, so new decisions are not blind."
            words = ("The search is recorded", advice)
        elif has_no_gallery:
            words = ("The gallery is empty", "Enrol the photos to search among, then open a probe.")
        elif self.batch.waiting:
            words = (
                "Press Search to search with each of them",
                "Each is recorded as its own search. Any tags apply to them all, so "
                "leave unknown what they do not share.",
            )
        elif probe is None and self.batch.is_listed:
            words = ("Choose a probe from the list", "That shows its search, and records no other.")
        elif probe is None:
            advice = "Open or drop a photo, a video or a folder of them, or paste an image."
            words = ("Start with a probe photo", advice)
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
        fpir = candidate.fpir.in_searches_short if candidate.fpir else candidate.fpir_text
        lines = (candidate.photo.title, flaws or f"score {candidate.score:.2f}", fpir)
        is_mate = candidate.subject == self._session.mate
        ribbon = "true match" if is_mate else "stands out" if candidate.stands_out else ""
        if candidate.is_probe_file:  # Then standing out means nothing.
            ribbon = "probe's own file"
        movement = self._changes.movement(candidate.subject) if self._changes else None
        return Card(candidate.photo, lines, str(candidate.rank), ribbon, movement)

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
        photo = candidate.photo
        self.subject.setText(f"Rank {candidate.rank}: {photo.title} ({photo.tags})")
        moved = [self._changes.describe(candidate.subject)] if self._changes else []
        sentences = [f"Score {candidate.score:.2f}.", *moved, *candidate.describe()]
        self.details.setText(" ".join(sentences))
