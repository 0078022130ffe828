"""Beside any two photos: their quick score or, in a case, the way to make them an examination."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from facetool.cases.searching import CaseSearchResult
from facetool.extraction.probe import Probe
from facetool.gui.compare.dialogs import CaseDialog
from facetool.gui.compare.pair_view import PairView
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, label
from facetool.gui.widgets.layouts import OrEmpty, column, frame, grow, row, scrolling
from facetool.gui.widgets.plots import ScorePlot
from facetool.gui.widgets.query_form import QueryForm
from facetool.job import Job
from facetool.matching.selection import AUTO
from facetool.search.results import Verification
from facetool.tags import NO_TAGS, Tags
from facetool.wording import LEAD_NOTICE

_HOW = "Open the questioned photo on the left, and a reference file or subject on the right."


class PairPanel(QFrame):
    """While a case is open it scores nothing by itself, since that would unblind the case."""

    recorded = Signal(str, str)
    """The name of a case, and the ID of the probe that the pair has become there."""

    def __init__(self, session: Session, pair: PairView) -> None:
        super().__init__()
        self._session, self._pair = session, pair
        self._scoring, self._recording = session.tasks.lane(), session.tasks.lane()
        self._tagged_photo: str | None = None
        self.is_active = False
        """False while the photos are the workbench's."""

        self.result: Verification | None = None
        self.form, self.plot = QueryForm(session), ScorePlot()
        self.score, self.details, self.notes = label(role="title"), label(), label(role="muted")
        self.warning = label(role="heading")
        words = scrolling(column(self.score, self.warning, self.details, self.notes, None))
        self.evidence = OrEmpty(frame(column(grow(words), grow(self.plot))))
        tip = "Make this pair a 1:1 examination, with a checklist, marks and a conclusion"
        self.record = button("", tip, self._ask_to_record, "primary")
        self.back = button("Back to the case", "Leave this pair unrecorded", lambda: None)
        parts = (label("Tags of the first photo", "heading"), self.form, grow(self.evidence))
        self.setProperty("role", "panel")
        self.setLayout(column(*parts, row(self.back, grow(self.record)), margin=10))

        for signal in (pair.left.changed, pair.right.changed, self.form.edited):
            signal.connect(self.follow_pair)
        session.models_changed.connect(self.follow_pair)
        session.case_changed.connect(self._show_case)

    def show_query(self, probe: Probe, tags: Tags, matcher: str) -> None:
        """Take the tags and matcher of a photo that is about to be the first."""
        self._tagged_photo = probe.photo.sha256
        self.form.show_query(tags, matcher)

    def follow_pair(self) -> None:
        """Score the pair as it now is, unless a case is open."""
        self._scoring.abandon()
        self.result, faces = None, self._faces
        for text in (self.score, self.warning, self.details, self.notes):
            text.clear()
        if faces and self._tagged_photo != faces[0].photo.sha256:
            # Any that are left over described the photo that was here before.
            tags, matcher = (NO_TAGS, AUTO) if self._tagged_photo else self.form.query
            self.show_query(faces[0], faces[0].tags if tags == NO_TAGS else tags, matcher)
        self._show_case()
        if self._session.case_name:
            return
        if not faces:
            self.evidence.show_empty("No score yet", "It needs a face on each side.")
            return
        self.evidence.show_empty("Scoring…")
        tags, matcher = self.form.query
        verify = partial(self._session.workspace.verify, *faces, tags, matcher=matcher)
        fail = partial(self.evidence.show_empty, "No score")
        self._scoring.start("Scoring the pair", lambda job: verify(job=job), self._show, fail)

    @property
    def _faces(self) -> tuple[Probe, Probe] | None:
        first, second = self._pair.left.probe, self._pair.right.probe
        is_ready = self.is_active and first and first.face and second and second.face
        return (first, second) if is_ready and first and second else None

    def _show_case(self) -> None:
        name, case = self._session.case_name, self._session.case
        is_open = not name or bool(case and not (case.is_closed or case.is_review_copy))
        self.record.setText("Start the e&xamination" if name else "Record in a &case…")
        self.record.setEnabled(bool(self._faces) and is_open and not self._recording.is_busy)
        self.back.setVisible(self._session.case_probe is not None)
        # Until a case has been read, it may be a blind one.
        self._pair.right.set_veiled(self.is_active and bool(name) and (not case or case.is_blind))
        if name and is_open:
            step = "Both photos are ready. Give the tags that you know." if self._faces else _HOW
            advice = f"{step} The pair is scored only in case {name}, once you start."
            self.evidence.show_empty("A 1:1 examination", advice)
        elif name:
            advice = f"Case {name} takes no examination now. For a quick score, choose No case."
            self.evidence.show_empty("Not scored", advice)

    def _ask_to_record(self) -> None:
        if name := self._session.case_name:
            self._record(name, is_new=False)
        else:
            CaseDialog(self, self._session, self._record).open()

    def _record(self, name: str, is_new: bool) -> None:
        self.form.commit()
        if not (faces := self._faces):
            return
        session, enrolled, (tags, matcher) = (
            self._session,
            self._pair.right.enrolled,
            self.form.query,
        )
        cases, begun_in = session.workspace.cases, session.case_name
        reference, subject = (None, enrolled.subject) if enrolled else (faces[1], None)

        def examine(job: Job) -> CaseSearchResult:
            if is_new:
                cases.create(name)
            return cases.examine(
                name, faces[0], reference, tags, subject=subject, matcher=matcher, job=job
            )

        def show(found: CaseSearchResult) -> None:
            if session.case_name == begun_in:
                self.recorded.emit(found.case.name, found.probe.id)
            else:
                session.reload_case()

        def fail(problem: str) -> None:
            session.refuse(problem)
            session.reload_case()

        self._recording.start("Recording the examination", examine, show, fail)
        self._show_case()

    def _show(self, result: Verification) -> None:
        self.result, meaning = result, result.meaning
        self.score.setText(f"Score {result.score:.2f} with {result.matcher.name}")
        poor = [
            f"The {side} photo is too poor to rely on: {probe.quality.faults}."
            for side, probe in (("first", result.probe), ("second", result.other))
            if probe.quality.faults
        ]
        self.warning.setText(" ".join(poor))
        self.warning.setVisible(bool(poor))
        sentences = (meaning.describe_rate(), meaning.ratio, LEAD_NOTICE)
        self.details.setText(" ".join(str(it) for it in sentences if it))
        self.notes.setText(" ".join([*result.notes, result.reason]))
        self.plot.setVisible(bool(result.curves))
        self.plot.show_scores(result.curves, [result.score])
        self.plot.select(0, "this pair")
        self.evidence.show_content()
