"""The first step in an empty workspace: install the recommended deep model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QPushButton

from facetool.gui.session import Session
from facetool.gui.widgets.activity import Activity
from facetool.gui.widgets.controls import button, label, set_role
from facetool.gui.widgets.dialogs import ask_for_folder
from facetool.gui.widgets.layouts import column, row
from facetool.job import Job
from facetool.models.packs.catalogue import DOWNLOADS, RECOMMENDED
from facetool.models.packs.record import InstalledPack

_TITLE = "First, install a deep model"
_WHY = (
    "The built-in matcher misses about half of the true matches on uncontrolled photos, so "
    "casework needs a deep model. {download} comes from {download.page}. No photo leaves this "
    "computer."
)


class FirstStep(QFrame):
    """The offer of a deep model, with its progress and outcome. The screens work meanwhile."""

    declined = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._models = session, session.workspace.models
        self._lane, self._download = session.tasks.lane(), DOWNLOADS[RECOMMENDED]
        self.title, self.text = label(role="title"), label()
        text, tip = f"Download {self._download.model.title}", f"From {self._download.page}"
        self.get = button(text, tip, self._get, "primary")
        ask = partial(ask_for_folder, self, "Add models from a folder", self._add)
        self.add = button("Add from a folder…", "Install a model with no network", ask)
        tip = "Use the built-in matcher. The Models screen can install a deep model later."
        self.skip = button("Go on without it", tip, self._decline)
        self.enrol = button("Enrol a gallery", "Go to Gallery", self._go_on, "primary")
        self.dismiss = button("Close", "Hide this message", self.hide)
        self._choices = (self.get, self.add, self.skip)
        self.activity = Activity(session.tasks, self._lane, key="Ctrl+.")
        actions = row(self.get, self.add, self.skip, self.enrol, self.dismiss, self.activity, None)
        self.setLayout(column(self.title, self.text, actions, margin=12, gap=6))
        self._offer()
        self.hide()
        session.models_changed.connect(self._follow_models)

    def offer_if_due(self) -> None:
        """Show the step if the workspace has neither a gallery nor a deep model."""
        if self._session.workspace.gallery.is_empty():
            packs = self._models.packs
            # A damaged record is for the Models screen to report.
            self._lane.start("Loading models", lambda _: packs(), self._show_unless, lambda _: None)

    def _show_unless(self, packs: list[InstalledPack]) -> None:
        self.setVisible(not _has_deep_model(packs))

    def _offer(self) -> None:
        self._say("lead", _TITLE, _WHY.format(download=self._download), self._choices)

    def _get(self) -> None:
        self._install("Downloading", partial(self._models.get, RECOMMENDED))

    def _add(self, folder: Path) -> None:
        self._install("Adding models", partial(self._models.add, folder))

    def _install(self, stage: str, work: Callable[[Job], list[InstalledPack]]) -> None:
        self._say("lead", _TITLE, _WHY.format(download=self._download), ())
        self._lane.start(stage, work, self._show_installed, self._show_failure, self._offer)
        self.activity.cancel.setFocus()

    def _show_installed(self, packs: list[InstalledPack]) -> None:
        if _has_deep_model(packs):
            lines = (f"{pack}. {pack.warning or ''}".strip() for pack in packs)
            text = f"Installed: {' '.join(lines)} Next, enrol the photos to search among."
            self._say("lead", "The deep model is installed", text, (self.enrol, self.dismiss))
            self.enrol.setFocus()
        else:
            self._show_failure("That folder holds only the face detector, which is now installed.")
        self._session.models_changed.emit()

    def _show_failure(self, problem: str) -> None:
        self._say("error", "No deep model was installed", problem, self._choices)
        self.get.setFocus()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, problem))

    def _say(self, role: str, title: str, text: str, actions: tuple[QPushButton, ...]) -> None:
        set_role(self, role)
        self.title.setText(title)
        self.text.setText(text)
        for action in (self.get, self.add, self.skip, self.enrol, self.dismiss):
            action.setVisible(action in actions)

    def _follow_models(self) -> None:
        """The Models screen may have installed one."""
        if self.get.isVisible() and _has_deep_model(self._models.packs()):
            self.hide()

    def _decline(self) -> None:
        self.hide()
        self.declined.emit()

    def _go_on(self) -> None:
        self.hide()
        self._session.go_to("Gallery")


def _has_deep_model(packs: list[InstalledPack]) -> bool:
    return any(pack.role == "embedding" for pack in packs)
