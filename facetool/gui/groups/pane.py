"""The faces of the chosen groups, and all that can be decided about them."""

from collections.abc import Callable
from functools import partial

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
from facetool.gui.widgets.controls import button, label, named, set_role
from facetool.gui.widgets.dialogs import confirm
from facetool.gui.widgets.layouts import column, frame, grow, row
from facetool.gui.widgets.query_form import QueryForm
from facetool.matching.selection import AUTO
from facetool.tags import NO_TAGS, Tags
from facetool.wording import counted

_CLASH = "Caution: two are in sight at once."
_ORDER = "The least certain come first."
_MOST_CHECKED_FOR_CLASHES = 2000


class GroupPane(QWidget):
    """The chosen groups' faces, with the buttons that decide about them."""

    def __init__(self, session: Session, state: GroupState) -> None:
        super().__init__()
        self._session, self._state, self._groups = session, state, state.groups
        self._lane = session.tasks.lane()
        self._on_show: tuple[MediaCollection | None, list[int]] = (None, [])
        self.title, self.advice = label(role="title", wrap=False), label(role="muted")
        tip = "Make one group of the selected groups"
        self.merge = button("&Merge", tip, self._merge, "primary")
        self.confirm = button("&Confirm", "Record that you have checked these faces", self._confirm)
        tip = "Search the gallery with its faces together"
        self.search = button("&Search with the group", tip, self._search, "primary")
        self.form = QueryForm(session, is_one_row=True, has_matcher=False)
        tip = "Ask the matcher for these tags for splits and merges"
        self.examine = button("Re-e&xamine", tip, state.examine)
        self._tagging = frame(row(self.form, self.examine, None))
        self.reason, self.suggestions = label(role="muted"), named(QListWidget(), "Suggestions")
        self.suggestions.setMaximumHeight(92)
        self.accept = button("Acce&pt", "Make the suggested change", self._accept)
        heading = label("Suggestions", "heading")
        header = row(grow(heading), self.accept)
        self._suggested = frame(column(header, self.reason, self.suggestions))
        self.browser = FaceBrowser(session, "Faces of the group", self._suggested)
        self.browser.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._face_actions: dict[QPushButton, QAction] = {}
        offer, ungroup = self._for_faces, partial(self.move_faces, NO_GROUP)
        self.split = offer("&New group", "N", "Split them off as a group", self._split)
        self.move_to = offer("Mo&ve to…", "M", "Move them to another group", self._ask_where)
        self.take_out = offer("&Take out", "Del", "Leave them ungrouped", ungroup)
        self.probe = offer("&Use as probe", "P", "Open this face in Search", self._use_as_probe)
        tip = "Take their files out of the groups"
        self.remove = offer("Remove file…", "Shift+Del", tip, self._ask_to_remove)
        self.count = label(role="muted", wrap=False)
        top = row(self.title, grow(self.advice), self.merge, self.confirm, self.search)
        bottom = row(*self._face_actions, self.count, None)
        self.setLayout(column(top, self._tagging, grow(self.browser), bottom))
        self.form.edited.connect(self._tag)
        self.browser.selected.connect(self._enable)
        self.suggestions.currentRowChanged.connect(self._show_suggestion)
        state.changed.connect(self._show)
        state.choice_changed.connect(self._show)
        state.examined.connect(self._show_examination)

    def move_faces(self, to: int, faces: list[int] | None = None) -> None:
        """Move these faces, or else the selected ones, to a group or to `NO_GROUP`."""
        if self._state.can_change and (faces := faces or self.browser.chosen()):
            self._state.decide(lambda name: self._groups.move(name, faces, to or None))

    def _for_faces(self, text: str, key: str, tip: str, run: Callable[[], object]) -> QPushButton:
        """A button, and the same in the grid's menu and on a key."""
        action = self.browser.grid.addAction(text, key, run)
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        made = button(text, f"{tip} ({key})", run)
        self._face_actions[made] = action
        return made

    def _show(self) -> None:
        collection, chosen, group = self._state.collection, self._state.chosen, self._state.group
        if (collection, chosen) != self._on_show:
            # After a decision the examiner carries on from where they were.
            grid = self.browser.grid
            row_before = grid.currentIndex().row() if chosen == self._on_show[1] else -1
            faces_before = set(self.browser.chosen() if row_before >= 0 else ())
            self._on_show = collection, chosen
            self._show_examination()
            self._show_faces()
            if faces_before and (faces := self.browser.faces):
                kept = [n for n, face in enumerate(faces) if face in faces_before]
                grid.select_rows(kept or [min(row_before, len(faces) - 1)])
            self.form.show_query(group.tags if group else NO_TAGS, AUTO)
            self._show_heading()
        for part in (self._tagging, self.confirm, self.search):
            part.setVisible(group is not None)
        self.merge.setVisible(len(set(chosen) - {NO_GROUP}) > 1)
        self._enable()

    def _show_faces(self) -> None:
        collection, chosen = self._on_show
        parts = []
        if collection:
            parts = [collection.group(it).faces if it else collection.ungrouped for it in chosen]
        faces = [face for part in parts for face in part.tolist()]
        self.browser.show_faces(collection, faces, group_ribbon if len(chosen) > 1 else face_ribbon)

    def _show_heading(self) -> None:
        collection, chosen = self._on_show
        group, size = self._state.group, len(self.browser.faces)
        title, advice, has_clash = counted(len(chosen), "group"), counted(size, "face"), False
        if collection and group:
            if group.is_decided and size <= _MOST_CHECKED_FOR_CLASHES:
                has_clash = bool(faces_together(collection, group.number, group.number))
            title = f"Group {group.number}"
            advice += f", {group.status}. {_CLASH if has_clash else _ORDER}"
        elif chosen == [NO_GROUP]:
            title, advice = "Ungrouped", f"{advice}, too doubtful to group or taken out."
        self.title.setText(title)
        self.advice.setText(advice)
        set_role(self.advice, "heading" if has_clash else "muted")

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
            state = self._state
            state.decide(lambda name: self._groups.tag(name, group.number, tags), state.examine)

    def _split(self) -> None:
        faces = self.browser.chosen()
        self._state.decide(lambda name: self._groups.split(name, faces))

    def _ask_where(self) -> None:
        if collection := self._state.collection:
            faces = self.browser.chosen()
            title = f"Move {counted(len(faces), 'face')} to"
            move = partial(self.move_faces, faces=faces)
            GroupPicker(self, title, collection, self._groups.thumbnail, move).open()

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
            partial(self._groups.use_as_probe, name, faces[0]),
            lambda probe: self._session.change_case(None, lambda: show(probe.id)),
        )

    def _search(self) -> None:
        self.form.commit()
        self._state.when_saved(self._search_now)

    def _search_now(self) -> None:
        if (name := self._state.name) and (group := self._state.group):
            search = partial(self._groups.search, name, group.number, top=self._session.setup.top)
            self._session.search_as_group(lambda job: search(job=job), group.tags)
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
            then = "Select one to see its faces." if found.suggestions else "It suggests no change."
            self.reason.setText(f"{found.reason} {then}")

    def _show_suggestion(self) -> None:
        """Show the selected suggestion's faces first, for comparing with the group's."""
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
