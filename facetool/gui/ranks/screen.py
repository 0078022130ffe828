"""How the candidates' ranks move from one matcher to another (paper, Fig. 7)."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QWidget

from facetool.gui.ranks.chart import RankChart
from facetool.gui.session import Session
from facetool.gui.widgets.cards import thumbnail_of
from facetool.gui.widgets.controls import label, link_to
from facetool.gui.widgets.layouts import OrEmpty, column, frame, grow, panel, splitter
from facetool.gui.widgets.tables import TextTable
from facetool.search.rank_changes import BALANCED_MEANING, RankChanges, movement_text
from facetool.wording import qualified


class RanksScreen(QWidget):
    """The screen of ranks. They are fetched only while it shows, as seeing them is recorded."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._subjects: list[str] = []
        self.summary = label(role="title")
        self.table, self.chart = TextTable("Rank changes"), RankChart()
        self.table.setIconSize(QSize(48, 60))
        self.table.verticalHeader().setDefaultSectionSize(64)
        caption = label(
            "The record of this search now shows that these ranks were viewed. Picking the "
            "matcher that favours a candidate makes a false match more likely.",
            "muted",
        )
        heading = label("Ranks under every matcher (the shaded one was chosen)", "heading")
        chart = panel(heading, grow(self.chart), caption)
        panes = splitter("ranks", {self.table: 520, chart: 820})
        to_search = link_to(session, "Search", "Go to Search", "Open a probe")
        self.meaning = label(role="muted")
        self.content = OrEmpty(frame(column(self.summary, self.meaning, grow(panes))), to_search)
        self.setLayout(column(self.content, margin=10))
        self.table.itemSelectionChanged.connect(self._choose_row)
        self.table.activated.connect(session.compare_candidate)
        self.chart.subject_clicked.connect(session.select, Qt.ConnectionType.QueuedConnection)
        session.result_changed.connect(self._follow_result)
        session.movement.changed.connect(self._show_state)
        session.selection_changed.connect(self._show_selection)

    @property
    def changes(self) -> RankChanges | None:
        return self._session.movement.changes

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_result()

    def _follow_result(self) -> None:
        if self.isVisible() and self._session.result:
            self._session.show_movement()
        self._show_state()

    def _show_state(self) -> None:
        session, result = self._session, self._session.result
        self.table.setRowCount(0)
        if self._session.is_blind_search_done:
            advice = "This case is blind. Decide on every candidate in Compare, then search again."
            self.content.show_empty("Ranks are hidden", advice, has_actions=False)
        elif result is None:
            advice = "Search with a probe first. This screen then shows how each candidate moves."
            self.content.show_empty("No search yet", advice)
        elif session.movement.changes:
            self._show(session.movement.changes)
        elif session.movement.is_working or session.is_working:
            self.content.show_busy("Ranking under every matcher…")
        else:
            self.content.show_empty("No ranks", session.movement.problem or "It was cancelled.")

    def _show(self, changes: RankChanges) -> None:
        result = self._session.result
        assert result is not None
        self._subjects = [c.subject for c in result.candidates]
        chosen, balanced = changes.ranks[changes.chosen], changes.ranks[changes.balanced]
        rows = []
        for it in result.candidates:
            title = qualified(it.photo.title, {"true match": it.subject == self._session.mate})
            movement = movement_text(changes.movement(it.subject))
            rows.append((title, chosen[it.subject], balanced[it.subject], movement))
        headers = ("Candidate", "Rank", "Balanced rank", "Movement")
        self.table.fill(headers, rows)
        for number, candidate in enumerate(result.candidates):
            picture = thumbnail_of(self._session.workspace.gallery, candidate.photo)
            icon = QIcon(picture)
            icon.addPixmap(picture, QIcon.Mode.Selected)  # Qt would tint the selected face.
            if cell := self.table.item(number, 0):
                cell.setIcon(icon)
        self.table.setColumnWidth(0, self.table.columnWidth(0) + 60)
        self.summary.setText(
            f"The search used the balanced matcher, {changes.chosen}, so no rank moves"
            if changes.chosen == changes.balanced
            else f"{changes.chosen} against the balanced matcher {changes.balanced}"
        )
        self.meaning.setText(f"{result.reason} {BALANCED_MEANING}")
        self.content.show_content()
        self._show_selection()

    def _choose_row(self) -> None:
        for index in self.table.selectionModel().selectedRows():
            self._session.select(self._subjects[index.row()])

    def _show_selection(self) -> None:
        if self.changes and self._session.selected in self._subjects:
            self.table.selectRow(self._subjects.index(self._session.selected))
            self.chart.show_changes(self.changes, self._subjects, self._session.selected)
