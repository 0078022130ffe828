"""Expunging a subject: what goes, which passages to redact, and what remains."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmapCache
from PySide6.QtWidgets import QWidget

from facetool.gui.session import Session
from facetool.gui.tasks import Lane
from facetool.gui.widgets.controls import button, label
from facetool.gui.widgets.dialogs import Dialog, fit_on_screen, make_default
from facetool.gui.widgets.layouts import column, frame, grow, row
from facetool.gui.widgets.notices import Notices
from facetool.gui.widgets.tables import ReadableTable
from facetool.workspace.expunging.plan import Expunction

_ADVICE = "These passages may name them. In each that you tick, the words in «quotes» are erased."


class ExpungeDialog(Dialog):
    """Ask before expunging, carry it out, and say what is left."""

    def __init__(self, parent: QWidget, session: Session, lane: Lane, plan: Expunction) -> None:
        """The `lane` is a queue, since an expunge is never abandoned."""
        super().__init__(parent, "Expunge")
        self._session, self._lane, self.plan = session, lane, plan
        self.heading = label(f"Delete the photos and records of {plan.subject} for good?", "title")
        self.about = Notices("What is held of them", most_lines=5)
        self.about.show_lines(plan.describe(), "")
        self.passages = ReadableTable("Passages", ("Place", "Passage"), (260,))
        table = self.passages.table
        table.fill([(it.place, it.excerpt) for it in plan.passages])
        table.add_ticks({n for n, it in enumerate(plan.passages) if it.is_default})
        table.setTextElideMode(Qt.TextElideMode.ElideRight)
        table.ticks_changed.connect(self._follow_ticks)
        self._choices = frame(column(label(_ADVICE), grow(self.passages)))
        self._remains_heading = label("What will remain", "heading")
        self.remains = Notices("What remains", most_lines=6 if plan.passages else 14)
        self.count = label(role="muted")
        self.go = button("&Expunge", "This cannot be undone", self._expunge)
        self.dismiss = button("Cancel", "Escape", self.reject, "primary")
        parts = (self.heading, self.about, grow(self._choices, 100), self._remains_heading)
        footer = row(grow(self.count), self.go, self.dismiss)
        self.setLayout(column(*parts, self.remains, None, footer, margin=10))
        self._choices.setVisible(bool(plan.passages))
        make_default(self, self.dismiss)
        self._follow_ticks()
        fit_on_screen(self, *((1000, 660) if plan.passages else (700, 200)))
        (table if plan.passages else self.dismiss).setFocus()
        table.selectRow(0)

    def reject(self) -> None:
        if not self._lane.is_busy:  # What remains must be seen.
            super().reject()

    def _follow_ticks(self) -> None:
        passages = self.plan.passages
        self.plan = replace(self.plan, redacted={passages[n] for n in self.passages.table.ticked})
        if passages:
            self.count.setText(
                f"Passages ticked: {len(self.plan.redacted):,} of {len(passages):,}."
            )
        self._show_remains(self.plan)

    def _show_remains(self, plan: Expunction) -> None:
        if lines := plan.remaining:
            self.remains.show_lines(lines)
        else:
            self.remains.show_lines(["Nothing that facetool knows of."], "")

    def _expunge(self) -> None:
        plan, expunge = self.plan, self._session.workspace.expunge
        for control in (self._choices, self.go, self.dismiss):
            control.setEnabled(False)
        self.count.setText("Expunging…")
        self._lane.start(
            "Expunging", lambda _: expunge(plan.subject, plan.redacted), self._show_done, self._fail
        )

    def _show_done(self, done: Expunction) -> None:
        self._remains_heading.setText("What remains")
        self._show_remains(done)
        redacted = [f"Passages redacted: {len(done.redacted):,}."] if done.passages else []
        self.about.show_lines([f"Photos removed: {done.photos + done.waiting:,}.", *redacted], "")
        self._finish(f"{done.subject} is expunged")

    def _fail(self, problem: str) -> None:
        self.about.show_lines([problem], "error")
        self._remains_heading.hide()
        self.remains.hide()
        self._finish("The expunge did not finish")

    def _finish(self, heading: str) -> None:
        """The screens are told after a failure too, which may come once the records have gone."""
        self.heading.setText(heading)
        self.passages.fill([])
        self.count.clear()
        for part in (self._choices, self.go):
            part.hide()
        self.dismiss.setText("Close")
        self.dismiss.setEnabled(True)
        self.dismiss.setFocus()
        fit_on_screen(self, self.width(), 200)
        QPixmapCache.clear()
        self._session.subject_expunged.emit()
        self._session.gallery_changed.emit()
        self._session.reload_case()
