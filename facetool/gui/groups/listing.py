"""The list of a collection's groups, and the dialog that picks one of them."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListView, QWidget

from facetool.audit.events.groups import NO_GROUP
from facetool.groups.collection import MediaCollection
from facetool.gui.groups.views import GroupList, Tile
from facetool.gui.widgets.controls import column, text_field
from facetool.gui.widgets.dialogs import answer_row
from facetool.tags import NO_TAGS
from facetool.wording import counted


class CollectionList(GroupList):
    """The ungrouped faces, then the groups. `detector` goes to a group as its number is typed."""

    def __init__(self, name: str, thumbnail: Callable[[int], bytes]) -> None:
        super().__init__(name, thumbnail)
        self.collection: MediaCollection | None = None
        self.numbers: list[int] = []
        self.detector = text_field("Go to a group by its number")
        self.detector.textEdited.connect(self._find)

    def show_collection(self, collection: MediaCollection | None) -> None:
        def tile(row: int) -> Tile:
            assert collection
            if row == 0:
                faces = collection.ungrouped
                return Tile(
                    faces[: self.PICTURES].tolist(), ("Ungrouped", counted(len(faces), "face"))
                )
            group = collection.groups[row - 1]
            tags = "" if group.tags == NO_TAGS else f", {group.tags}"
            lines = (
                f"Group {group.number}",
                counted(len(group.faces), "face") + tags,
                group.status,
            )
            return Tile(group.faces[::-1][: self.PICTURES].tolist(), lines)

        self.collection = collection
        self.numbers = (
            [NO_GROUP, *(group.number for group in collection.groups)] if collection else []
        )
        self.show_tiles(len(self.numbers), tile)

    def chosen(self) -> list[int]:
        return [self.numbers[row] for row in self.selected_rows()]

    def choose(self, numbers: list[int]) -> None:
        wanted = set(numbers)
        self.select_rows([row for row, it in enumerate(self.numbers) if it in wanted])

    def _find(self, text: str) -> None:
        if text.strip().isdecimal() and int(text[:12]) in self.numbers:
            self.choose([int(text[:12])])


class GroupPicker(QDialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        collection: MediaCollection,
        thumbnail: Callable[[int], bytes],
        on_picked: Callable[[int], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.groups = CollectionList("Groups to choose from", thumbnail)
        self.groups.setSelectionMode(QListView.SelectionMode.SingleSelection)
        self.groups.show_collection(collection)
        choose, buttons = answer_row(self, "Choose")
        choose.setEnabled(False)
        self.setLayout(column(self.groups.detector, self.groups, buttons, margin=10))
        self.resize(360, 560)
        self.groups.selected.connect(lambda: choose.setEnabled(bool(self.groups.chosen())))
        self.groups.doubleClicked.connect(self.accept)
        self.accepted.connect(lambda: [on_picked(it) for it in self.groups.chosen()])
