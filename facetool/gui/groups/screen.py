"""A case's collection of photos and videos, grouped by person, to check by eye."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QSignalBlocker, Qt
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QWidget

from facetool.cases import summary
from facetool.groups.collection import GROUP_NOTICE, PREDATES_FLAWS
from facetool.groups.decisions import describe_history
from facetool.groups.sightings import MEDIA_EXTENSIONS
from facetool.gui.groups.listing import CollectionList
from facetool.gui.groups.pane import GroupPane
from facetool.gui.groups.state import GroupState
from facetool.gui.groups.together import TogetherPane
from facetool.gui.session import Session
from facetool.gui.widgets.controls import button, combo, label, link_to, plain_tip
from facetool.gui.widgets.dialogs import ask_for_files, ask_for_folder, file_filter, local_paths
from facetool.gui.widgets.layouts import (
    OrEmpty,
    banner,
    column,
    frame,
    grow,
    inner_tabs,
    row,
    splitter,
)
from facetool.gui.widgets.stretch_dialog import StretchDialog
from facetool.gui.widgets.tables import LongTable
from facetool.intake.manifest import MANIFEST_EXTENSIONS
from facetool.models.families import family_named
from facetool.wording import counted

_FILTER = file_filter("Photos, videos and manifests", MEDIA_EXTENSIONS | MANIFEST_EXTENSIONS)
_HALF_WIDTH = 2.0
_WEAK = "; a deep model (see Models) does far better"
_CHOICES = (("Every face", None), ("The central face", "central"), ("The largest face", "largest"))


class GroupsScreen(QWidget):
    """The screen that adds photos and videos to a case, and shows their groups."""

    notice = GROUP_NOTICE

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.state = session, (state := GroupState(session, self))
        ask = partial(ask_for_folder, self, "Add a folder of photos and videos", self._add)
        self.add_folder = button("&Add a folder…", "Group its photos and videos", ask)
        self._start = button("Add a folder…", "Group its photos and videos", ask, "primary")
        add_files = button("Add fi&les…", "Photos, videos or manifests", self._ask_for_files)
        tip = "For CCTV whose faces look too narrow: stretch the files as they are read"
        self.add_squeezed = button("Add s&queezed…", tip, self._ask_for_squeezed)
        self.choice = combo("Faces to take", "Which faces to take from each photo", _CHOICES)
        self.summary, self.status = label(), label(role="muted")
        self.undo = button("Undo", "", state.undo)
        within = Qt.ShortcutContext.WidgetWithChildrenShortcut
        QShortcut(QKeySequence.StandardKey.Undo, self, self.undo.click, context=within)
        self._adders = (self.add_folder, add_files, self.add_squeezed, self.choice)
        self._tools = frame(row(*self._adders, grow(self.summary), self.undo))
        self.caution, self.flaws = label(), label()
        self.regroup = button("&Group now", "Read what is left, and group the files", state.regroup)
        self._banner = banner("caution", self.caution, self.regroup)
        tip = "Stretch the files that look squeezed"
        self.unsqueeze = button("Undo the squeeze…", tip, self._unsqueeze)
        self._flaw_banner = banner("caution", self.flaws, self.unsqueeze)

        self.list = CollectionList("Groups", state.groups.thumbnail)
        self.list.setAcceptDrops(True)
        self.pane, self.together = GroupPane(session, state), TogetherPane(session, state)
        self.failed = LongTable("Files with a problem", ("File", "Reason"))
        self.history = LongTable("History", ("Step", "By"))
        pages = {"Faces": self.pane, "Appear together": self.together, "": self.failed}
        self.tabs = inner_tabs("Views of the photos and videos", {**pages, "History": self.history})
        groups = frame(column(self.list.number_field, grow(self.list)))
        self._go_to_cases = link_to(session, "Cases", "Go to Cases", "Open a case")
        panes = splitter("groups", {groups: 260, self.tabs: 1080})
        self.content = OrEmpty(panes, self._go_to_cases, self._start)
        parts = (self._tools, self._banner, self._flaw_banner, grow(self.content), self.status)
        self.setLayout(column(*parts, margin=10))

        self.list.selected.connect(lambda: state.choose(self.list.chosen() or state.chosen))
        self.list.dropped_on.connect(lambda place: self.pane.move_faces(self.list.numbers[place]))
        state.changed.connect(self._show)
        state.said.connect(self.status.setText)
        session.case_changed.connect(state.follow_case)
        session.subject_expunged.connect(state.forget)
        for signal in (session.subject_expunged, session.models_changed):
            signal.connect(lambda: state.reload() if self.isVisible() else None)
        state.follow_case()

    def showEvent(self, event: QShowEvent) -> None:
        self.state.reload()  # A second examiner, or a command, may have worked on it.

    def _ask_for_files(self) -> None:
        self._add(*ask_for_files(self, "Add photos and videos", _FILTER))

    def _ask_for_squeezed(self) -> None:
        if paths := ask_for_files(self, "Add squeezed photos and videos", _FILTER):
            self._ask_for_stretch(paths, _HALF_WIDTH, "")

    def take(self, mime: QMimeData) -> None:
        """Add dropped files and folders to the collection."""
        if self.state.why_locked:
            self._session.refuse(self.state.why_locked)
        elif self.state.is_working:
            self._session.refuse("Wait for the grouping to end, and then drop the files again.")
        elif paths := local_paths(mime):
            self._add(*paths)
        else:
            self._session.refuse("That holds no file on this computer.")

    def _add(self, *paths: Path) -> None:
        if paths:
            self.state.add(paths, self.choice.currentData())

    def _unsqueeze(self) -> None:
        if (collection := self.state.collection) and (needed := collection.flawed.stretch):
            paths = [Path(it) for it in collection.flawed.needing_about(needed)]
            self._ask_for_stretch(paths, needed, f"The faces suggest about {needed:g}.")

    def _ask_for_stretch(self, paths: list[Path], proposed: float, why: str) -> None:
        add = partial(self.state.add, paths, self.choice.currentData())
        which = paths[0].name if len(paths) == 1 else counted(len(paths), "file")
        advice = f"Stretch {which}, and find the faces afresh. {why}"
        StretchDialog(self, proposed, advice, add).open()

    def _show(self) -> None:
        state, collection = self.state, self.state.collection
        is_free = state.can_change and not state.is_working
        for control in (*self._adders, self._start, self.unsqueeze, self.regroup):
            control.setEnabled(is_free)
        standing = collection.decisions.standing if collection else []
        self.undo.setEnabled(is_free and bool(standing))
        tip = f"{standing[-1].event} (Ctrl+Z)" if standing else "Nothing to undo"
        self.undo.setToolTip(plain_tip(tip))
        self._show_caution()
        if collection is not self.list.collection:
            self._show_collection()
        self._tools.setVisible(state.name is not None)
        self._go_to_cases.setVisible(state.name is None)
        self._start.setVisible(is_free)
        if state.name is None:
            advice = "Groups belong to a case, which records what you decide. Choose or open one."
            self.content.show_empty("No case is open", advice)
        elif collection and collection.file_count:
            self.content.show_content()
        elif collection is None or state.is_working:
            self.content.show_busy("Grouping…" if state.is_working else "Reading the case…")
        else:
            advice = "Add photos and videos, or drop them here, to see them grouped by person."
            self.content.show_empty(
                "This case has no photos to group yet", advice if is_free else ""
            )

    def _show_caution(self) -> None:
        state, collection, text = self.state, self.state.collection, ""
        if collection and state.is_outdated:
            text = (
                "The model has changed since these files were grouped. Your decisions will stand."
            )
        elif collection and collection.is_unfinished:
            text = f"The work is not finished. Files still to read: {collection.unread:,}."
        elif collection and collection.predates_flaws:
            text = f"{PREDATES_FLAWS} Your decisions will stand."
        self.caution.setText(text)
        self._banner.setVisible(bool(text) and not state.is_working)
        self.flaws.setText(str(collection.flawed) if collection else "")
        self.unsqueeze.setVisible(bool(collection and collection.flawed.squeezed))
        self._flaw_banner.setVisible(bool(self.flaws.text()))

    def _show_collection(self) -> None:
        collection = self.state.collection
        place = self.list.verticalScrollBar().value()
        with QSignalBlocker(self.list):
            self.list.show_collection(collection)
            self.list.doItemsLayout()
            self.list.verticalScrollBar().setValue(place)
            self.list.choose(self.state.chosen)
        run = collection.last_run if collection else None
        matcher = ""
        if run:
            caveat = "" if family_named(run.matcher).is_deep else _WEAK
            matcher = f" Grouped with {run.matcher}{caveat}."
        text = collection.summary() + matcher if collection and collection.file_count else ""
        self.summary.setText(text)
        self.summary.setToolTip(plain_tip(run.basis) if run else "")
        self.failed.fill([(it.path, it.reason) for it in collection.failed] if collection else [])
        title = f"Files with a problem ({len(self.failed.rows):,})"
        self.tabs.setTabText(self.tabs.indexOf(self.failed), title)
        steps = reversed(describe_history(collection.entries if collection else []))
        self.history.fill([(text, summary.signature(entry)) for entry, text in steps])
        if collection and collection.failed and not len(collection.ids):
            self.tabs.setCurrentWidget(self.failed)
