"""The list of a collection's groups, and the dialog that picks one of them."""

from collections.abc import Callable

from PySide6.QtWidgets import QListView, QWidget

from facetool.audit.events.groups import NO_GROUP
from facetool.groups.collection import MediaCollection
from facetool.gui.groups.views import GroupList, Tile
from facetool.gui.widgets.controls import text_field
from facetool.gui.widgets.dialogs import Dialog, answer_row
from facetool.gui.widgets.layouts import column
from facetool.tags import NO_TAGS
from facetool.wording import counted


class CollectionList(GroupList):
    """The ungrouped faces, then the groups. Typing in `number_field` goes to a group."""

    def __init__(self, name: str, thumbnail: Callable[[int], bytes]) -> None:
        super().__init__(name, thumbnail)
        self.collection: MediaCollection | None = None
        self.numbers: list[int] = []
        self.number_field = text_field("Go to a group by its number")
        self.number_field.textEdited.connect(self._find)

    def show_collection(self, collection: MediaCollection | None) -> None:
        """List a collection's groups, or nothing."""

        def tile(row: int) -> Tile:
            assert collection
            if row == 0:
                faces = collection.ungrouped
                lines = ("Ungrouped", counted(len(faces), "face"))
                return Tile(faces[: self.PICTURES].tolist(), lines)
            group = collection.groups[row - 1]
            tags = "" if group.tags == NO_TAGS else f", {group.tags}"
            size = counted(len(group.faces), "face") + tags
            words = (f"Group {group.number}", size, group.status)
            return Tile(group.faces[::-1][: self.PICTURES].tolist(), words)

        self.collection = collection
        self.numbers = [NO_GROUP, *(it.number for it in collection.groups)] if collection else []
        self.show_tiles(len(self.numbers), tile)

    def chosen(self) -> list[int]:
        """Return the numbers of the selected groups."""
        return [self.numbers[row] for row in self.selected_rows()]

    def choose(self, numbers: list[int]) -> None:
        """Select the groups with these numbers."""
        wanted = set(numbers)
        self.select_rows([row for row, it in enumerate(self.numbers) if it in wanted])

    def _find(self, text: str) -> None:
        if text.strip().isdecimal() and int(text[:12]) in self.numbers:
            self.choose([int(text[:12])])


class GroupPicker(Dialog):
    """A dialog that passes `on_picked` the number of one group."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        collection: MediaCollection,
        thumbnail: Callable[[int], bytes],
        on_picked: Callable[[int], object],
    ) -> None:
        super().__init__(parent, title)
        self.groups = CollectionList("Groups to choose from", thumbnail)
        self.groups.setSelectionMode(QListView.SelectionMode.SingleSelection)
        self.groups.show_collection(collection)
        choose, buttons = answer_row(self, "Choose")
        choose.setEnabled(False)
        self.setLayout(column(self.groups.number_field, self.groups, buttons, margin=10))
        self.resize(360, 560)
        self.groups.selected.connect(lambda: choose.setEnabled(bool(self.groups.chosen())))
        self.groups.doubleClicked.connect(self.accept)
        self.accepted.connect(lambda: [on_picked(it) for it in self.groups.chosen()])
