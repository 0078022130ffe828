"""The faces of the chosen groups, and all that can be decided about them."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QListWidget, QPushButton, QWidget

from facetool.audit.events.groups import NO_GROUP
from facetool.groups.collection import MediaCollection
from facetool.groups.suggesting import Suggested
from facetool.groups.together import faces_together
from facetool.gui.groups.browser import FaceBrowser, face_ribbon, group_ribbon
from facetool.gui.groups.listing import GroupPicker
from facetool.gui.groups.state import GroupState
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, column, frame, label, row, set_role
from facetool.gui.widgets.dialogs import confirm
from facetool.gui.widgets.query_form import QueryForm
from facetool.matching.selection import AUTO
from facetool.tags import NO_TAGS, Tags
from facetool.wording import counted

_CLASH = "Caution: two are in sight at once."
_ORDER = "The least certain come first."
_MOST_CHECKED_FOR_CLASHES = 2000


class GroupPane(QWidget):
    def __init__(self, session: Session, state: GroupState) -> None:
        super().__init__()
        self._session, self._state, self._groups = session, state, state.groups
        self._lane = session.tasks.lane()
        self._on_show: tuple[MediaCollection | None, list[int]] = (None, [])
        self.title, self.advice = label(role="title", wrap=False), label(role="muted")
        self.merge = button(
            "&Merge", "Make one group of the selected groups", self._merge, "primary"
        )
        self.confirm = button("&Confirm", "Record that you have checked these faces", self._confirm)
        self.search = button(
            "&Search with the group",
            "Search the gallery with its faces together",
            self._search,
            "primary",
        )
        self.form = QueryForm(session, is_one_row=True, has_matcher=False)
        self.examine = button(
            "Re-e&xamine", "Ask the matcher for these tags for splits and merges", state.examine
        )
        self._tagging = frame(row(self.form, self.examine, None))
        self.reason, self.suggestions = label(role="muted"), QListWidget()
        self.suggestions.setAccessibleName("Suggestions")
        self.suggestions.setMaximumHeight(92)
        self.accept = button("Acce&pt", "Make the suggested change", self._accept)
        heading = label("Suggestions", "heading")
        self._suggested = frame(
            column(row(heading, self.accept, grow=heading), self.reason, self.suggestions)
        )
        self.browser = FaceBrowser(session, "Faces of the group", self._suggested)
        self.browser.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._face_actions: dict[QPushButton, QAction] = {}
        self.split = self._for_faces("&New group", "N", "Split them off as a group", self._split)
        self.move_to = self._for_faces(
            "Mo&ve to…", "M", "Move them to another group", self._ask_where
        )
        self.take_out = self._for_faces(
            "&Take out", "Del", "Leave them ungrouped", lambda: self.move_faces(NO_GROUP)
        )
        self.probe = self._for_faces(
            "&Use as probe", "P", "Open this face in Search", self._use_as_probe
        )
        self.remove = self._for_faces(
            "Remove file…",
            "Shift+Del",
            "Take their files out of the groups",
            self._ask_to_remove,
        )
        self.count = label(role="muted", wrap=False)
        self.setLayout(
            column(
                row(
                    self.title, self.advice, self.merge, self.confirm, self.search, grow=self.advice
                ),
                self._tagging,
                self.browser,
                row(
                    self.split,
                    self.move_to,
                    self.take_out,
                    self.probe,
                    self.remove,
                    self.count,
                    None,
                ),
                grow=self.browser,
            )
        )
        self.form.edited.connect(self._tag)
        self.browser.selected.connect(self._enable)
        self.suggestions.currentRowChanged.connect(self._show_suggestion)
        state.changed.connect(self._show)
        state.choice_changed.connect(self._show)
        state.examined.connect(self._show_examination)

    def move_faces(self, to: int, faces: list[int] | None = None) -> None:
        if self._state.can_change and (faces := faces or self.browser.chosen()):
            self._state.decide(lambda name: self._groups.move(name, faces, to or None))

    def _for_faces(self, text: str, key: str, tip: str, run: Callable[[], object]) -> QPushButton:
        """A button, and the same in the grid's menu and on a key."""
        action = QAction(text, self)
        action.setShortcut(key)
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: run())
        self.browser.grid.addAction(action)
        made = button(text, f"{tip} ({key})", run)
        self._face_actions[made] = action
        return made

    def _show(self) -> None:
        collection, chosen, group = self._state.collection, self._state.chosen, self._state.group
        if (collection, chosen) != self._on_show:
            # After a decision the examiner carries on from where they were.
            row_before = (
                self.browser.grid.currentIndex().row() if chosen == self._on_show[1] else -1
            )
            faces_before = set(self.browser.chosen() if row_before >= 0 else ())
            self._on_show = collection, chosen
            self._show_examination()
            self._show_faces()
            if faces_before and (faces := self.browser.faces):
                kept = [n for n, face in enumerate(faces) if face in faces_before]
                self.browser.grid.select_rows(kept or [min(row_before, len(faces) - 1)])
            self.form.show_query(group.tags if group else NO_TAGS, AUTO)
            self.title.setText(self._title())
            self.advice.setText(advice := self._advice())
            set_role(self.advice, "heading" if _CLASH in advice else "muted")
        for part in (self._tagging, self.confirm, self.search):
            part.setVisible(group is not None)
        self.merge.setVisible(len(set(chosen) - {NO_GROUP}) > 1)
        self._enable()

    def _show_faces(self) -> None:
        collection, chosen = self._on_show
        parts = (
            (collection.group(it).faces if it else collection.ungrouped for it in chosen)
            if collection
            else ()
        )
        faces = [face for part in parts for face in part.tolist()]
        self.browser.show_faces(collection, faces, group_ribbon if len(chosen) > 1 else face_ribbon)

    def _title(self) -> str:
        if group := self._state.group:
            return f"Group {group.number}"
        return (
            "Ungrouped"
            if self._state.chosen == [NO_GROUP]
            else counted(len(self._state.chosen), "group")
        )

    def _advice(self) -> str:
        collection, group, faces = (
            self._state.collection,
            self._state.group,
            len(self.browser.faces),
        )
        if not (collection and group):
            is_loose = self._state.chosen == [NO_GROUP]
            return counted(faces, "face") + (", too doubtful to group or taken out." * is_loose)
        is_worth_checking = group.is_decided and faces <= _MOST_CHECKED_FOR_CLASHES
        if is_worth_checking and faces_together(collection, group.number, group.number):
            return f"{counted(faces, 'face')}, {group.status}. {_CLASH}"
        return f"{counted(faces, 'face')}, {group.status}. {_ORDER}"

    def _enable(self) -> None:
        can_change, group = self._state.can_change, self._state.group
        count = len(self.browser.grid.selected_rows())
        self.count.setText(f"{count:,} selected" if count else "Select faces to act on them")
        applies = {self.take_out: self._state.chosen != [NO_GROUP], self.probe: count == 1}
        for control, action in self._face_actions.items():
            control.setEnabled(can_change and count > 0 and applies.get(control, True))
            action.setEnabled(control.isEnabled())
        self.confirm.setEnabled(can_change and bool(group and group.unchecked))
        for part in (self._tagging, self.merge, self.search, self.accept):
            part.setEnabled(can_change)
        self.browser.grid.setDragEnabled(can_change)

    def _merge(self) -> None:
        numbers = [it for it in self._state.chosen if it != NO_GROUP]
        self._state.decide(lambda name: self._groups.merge(name, numbers), follows=True)

    def _confirm(self) -> None:
        if group := self._state.group:
            self._show_faces()  # A suggestion's faces are not the group's.
            seen = group.faces.tolist()
            self._state.decide(lambda name: self._groups.confirm(name, group.number, seen))

    def _tag(self, tags: Tags) -> None:
        if (group := self._state.group) and tags != group.tags:
            self._state.decide(
                lambda name: self._groups.tag(name, group.number, tags), self._state.examine
            )

    def _split(self) -> None:
        faces = self.browser.chosen()
        self._state.decide(lambda name: self._groups.split(name, faces))

    def _ask_where(self) -> None:
        if collection := self._state.collection:
            faces, pictures = self.browser.chosen(), self._groups.thumbnail
            title = f"Move {counted(len(faces), 'face')} to"
            GroupPicker(
                self, title, collection, pictures, lambda to: self.move_faces(to, faces)
            ).open()

    def _ask_to_remove(self) -> None:
        if collection := self._state.collection:
            paths = collection.paths_of(self.browser.chosen())
            question = (
                f"Take {counted(len(paths), 'file')} out of the groups, with every face in them? "
                "This cannot be undone, but the files themselves are untouched."
            )
            confirm(self, question, "Remove", lambda: self._state.remove(paths))

    def _use_as_probe(self) -> None:
        name, faces, group = self._state.name, self.browser.chosen(), self._state.group
        if not (name and faces):
            return

        def show(probe_id: str) -> None:
            self._session.choose_case_probe(probe_id)
            if (known := self._session.case_probe) and known.id == probe_id:
                self._session.reopen_case_probe()
                if group and not known.searches:
                    self._session.set_query(group.tags, AUTO)
                self._session.go_to("Search")

        self._lane.start(
            "Adding the probe",
            lambda job: self._groups.use_as_probe(name, faces[0], job),
            lambda probe: self._session.change_case(lambda _: None, lambda: show(probe.id)),
        )

    def _search(self) -> None:
        self.form.commit()
        self._state.when_saved(self._search_now)

    def _search_now(self) -> None:
        if (name := self._state.name) and (group := self._state.group):
            top = self._session.setup.top
            self._session.search_as_group(
                lambda job: self._groups.search(name, group.number, top=top, job=job), group.tags
            )
            self._session.go_to("Search")

    def _suggestion(self) -> Suggested | None:
        found, place = self._state.examination, self.suggestions.currentRow()
        return found.suggestions[place] if found and place >= 0 else None

    def _show_examination(self) -> None:
        found = self._state.examination
        self.suggestions.clear()
        self._suggested.setVisible(found is not None)
        self.accept.hide()
        if found:
            self.suggestions.addItems([f"{it}, score {it.score:.2f}" for it in found.suggestions])
            self.suggestions.setVisible(bool(found.suggestions))
            outcome = (
                "Select one to see its faces." if found.suggestions else "It suggests no change."
            )
            self.reason.setText(f"{found.reason} {outcome}")

    def _show_suggestion(self) -> None:
        """Its faces come first, for comparing with the group's."""
        suggestion, group = self._suggestion(), self._state.group
        if suggestion and group:
            named = set(suggestion.faces)
            faces = [*suggestion.faces, *(it for it in group.faces.tolist() if it not in named)]
            words = "split off?" if suggestion.kind == "split" else "add?"
            self.browser.show_faces(
                self._state.collection,
                faces,
                lambda it: words if it.id in named else face_ribbon(it),
            )
            self.accept.show()

    def _accept(self) -> None:
        if suggestion := self._suggestion():
            self._state.decide(
                lambda name: self._groups.accept(name, suggestion),
                self._state.examine,
                follows=suggestion.kind == "merge",
            )
