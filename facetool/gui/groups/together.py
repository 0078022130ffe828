"""Which groups appear together, and the faces that show it."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from facetool.groups.collection import MediaCollection
from facetool.groups.together import MOST_PAIRS, Together, faces_together, groups_together
from facetool.gui.groups.browser import FaceBrowser, group_ribbon
from facetool.gui.groups.state import GroupState
from facetool.gui.session import Session
from facetool.gui.widgets.controls import label
from facetool.gui.widgets.layouts import OrEmpty, column, grow, row, splitter
from facetool.gui.widgets.tables import LongTable


class TogetherPane(QWidget):
    """The pairs of groups that appear together, beside the selected pair's faces."""

    def __init__(self, session: Session, state: GroupState) -> None:
        super().__init__()
        self._state, self._listing, self._lane = state, session.tasks.lane(), session.tasks.lane()
        self._on_show: tuple[MediaCollection | None, int | None] = (None, None)
        self._pairs: list[Together] = []
        self.about, self.only = label(role="muted"), QCheckBox("&Only with the selected group")
        self.table = LongTable("Groups that appear together", ("Groups", "Files"))
        self.browser = FaceBrowser(session, "Faces that appear together")
        self.content = OrEmpty(splitter("together", {self.table: 200, self.browser: 850}))
        heading = row(grow(self.about), self.only)
        self.setLayout(column(heading, grow(self.content)))
        self.table.selectionModel().currentRowChanged.connect(lambda it: self._show_pair(it.row()))
        for signal in (state.changed, state.choice_changed, self.only.toggled):
            signal.connect(self._load)

    def showEvent(self, event: QShowEvent) -> None:
        self._load()

    def _load(self) -> None:
        collection, group = self._state.collection, self._state.group
        number = group.number if group and self.only.isChecked() else None
        if (collection, number) != self._on_show:
            self._listing.abandon()
            self._on_show = (None, None)
            self._show([])
            self.content.show_empty("Working…")
            if collection and self.isVisible():
                self._on_show = collection, number
                self._listing.start(
                    "Pairing groups", lambda _: groups_together(collection, number), self._show
                )

    def _show(self, pairs: list[Together]) -> None:
        self._lane.abandon()
        self._pairs = pairs
        self.browser.show_faces(None, [], group_ribbon)
        self.table.fill([(f"{it.one} and {it.other}", f"{it.files:,}") for it in pairs])
        most = f" These are the {MOST_PAIRS:,} commonest." if len(pairs) == MOST_PAIRS else ""
        self.about.setText(f"Groups in the same photo, or in a video at the same time.{most}")
        if pairs:
            self.content.show_content()
            self.table.selectRow(0)
        else:
            self.content.show_empty("No groups appear together", "Ungrouped faces are not counted.")

    def _show_pair(self, place: int) -> None:
        if (collection := self._on_show[0]) and place >= 0:
            pair = self._pairs[place]
            self._lane.start(
                "Finding their faces",
                lambda _: faces_together(collection, pair.one, pair.other),
                lambda faces: self.browser.show_faces(collection, faces, group_ribbon),
            )
