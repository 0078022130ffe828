"""Every matcher's card, and the ways to get more: download, add from a folder, or train."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from facetool.evaluation.calibrated import tippett_chart
from facetool.gui.session import Session
from facetool.gui.widgets.chart_view import chart_panel
from facetool.gui.widgets.controls import (
    button,
    face_choice_combo,
    family_combo,
    label,
    named,
    set_role,
)
from facetool.gui.widgets.dialogs import ask_for_folder, confirm
from facetool.gui.widgets.layouts import (
    captioned,
    column,
    frame,
    grow,
    panel,
    row,
    scrolling,
    splitter,
)
from facetool.gui.widgets.mapping_preview import ask_for_manifest
from facetool.gui.widgets.tables import TextTable
from facetool.intake.manifest import TablePath
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.selection import AUTO
from facetool.models.cards import SUMMARY_HEADERS, card_lines, summary_row
from facetool.models.families import BASELINES
from facetool.models.packs.catalogue import DOWNLOADS
from facetool.models.packs.record import InstalledPack
from facetool.models.registry import DEEP_MODEL_GAIN
from facetool.models.training import TrainingOptions

_ON_NEED = (
    "Optional: a search learns the matchers that it needs from the gallery, and they appear above."
)


class ModelsScreen(QWidget):
    """The screen that lists, installs and trains matchers."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._models = session, session.workspace.models
        self._listing, self._working = session.tasks.lane(), session.tasks.lane()
        self._measuring = session.tasks.lane()
        self._matchers: list[Matcher] = []
        self._auto: list[str] = []

        self.offer = label(DEEP_MODEL_GAIN)
        self.downloads = {
            name: button(f"Download {it}", f"From {it.page}", partial(self.download, name))
            for name, it in DOWNLOADS.items()
        }
        ask = partial(ask_for_folder, self, "Add models from a folder", self.add)
        adder = button("&Add from a folder…", "Install models with no network", ask)
        self.packs, sources = label(role="muted"), row(*self.downloads.values(), adder, None)
        self.getting = panel(label("Deep models", "heading"), self.offer, self.packs, sources)

        self.table = TextTable("Matchers")
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        tip = (
            "The family from which Auto picks a matcher. Of several deep ones, it can use the best."
        )
        self.preferred = family_combo("Family that Auto uses", tip)
        self.preferred.activated.connect(self._prefer)
        tip = (
            "Bring the selected family's templates and calibration up to date with the gallery, "
            "and have it learn its matchers again when they are next needed"
        )
        self.refresh = button("&Refresh from the gallery", tip, self._refresh)
        tip = "Stop using what was trained or learned here for the selected family"
        self.reset = button("Reset…", tip, self._reset)
        choosing = row(captioned("Auto uses", self.preferred), None, self.refresh, self.reset)

        self.family = family_combo("Family to train", "The family whose matchers are trained")
        self.face, self.seed = face_choice_combo(), QSpinBox(maximum=10**6)
        named(self.seed, "Seed", "The same seed and photos give the same matchers")
        tip = "Learn the balanced matcher, and one for each cohort that is large enough"
        gallery_tip = "Learn the cohorts' matchers now. One photo of each subject is enough."
        choose = partial(ask_for_manifest, self, session, "Train", self.train)
        training = row(
            captioned("Family", self.family),
            captioned("Several faces", self.face),
            captioned("Seed", self.seed),
            button("&Train on a manifest…", tip, choose),
            button("Train on the ga&llery", gallery_tip, lambda: self.train(None)),
            None,
        )
        self.outcome = label()
        self._outcome_area = scrolling(column(self.outcome, None), "Outcome")
        self._outcome_area.setFixedHeight(90)
        self._outcome_area.hide()
        heading = row(
            label("Train matchers", "heading", wrap=False), grow(label(_ON_NEED, "muted"))
        )
        trainer = panel(heading, training, self._outcome_area)

        self.card = QFormLayout(horizontalSpacing=16)
        card = panel(label("Card", "heading"), scrolling(self.card, "Card"))
        panes = splitter("models", {frame(column(self.table, choosing)): 780, card: 560})
        self.setLayout(column(self.getting, grow(panes), trainer, margin=10))
        self.table.itemSelectionChanged.connect(self._show_card)
        session.models_changed.connect(self._reload)

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()

    def download(self, name: str) -> None:
        """Download and install a deep model."""
        self._change("Downloading", lambda job: self._models.get(name, job))

    def add(self, folder: Path) -> None:
        """Install the deep models in a folder."""
        self._change("Adding models", lambda job: self._models.add(folder, job))

    def train(self, manifest: TablePath | None) -> None:
        """Train the chosen family on a manifest, or on the gallery if it is None."""
        family, options = self.family.currentText(), TrainingOptions(seed=self.seed.value())
        face, workspace = self.face.currentData(), self._session.workspace
        train = partial(workspace.train, manifest, features=family, face=face, options=options)
        self._change("Training", lambda job: train(job=job).summary())

    def _prefer(self) -> None:
        family = self.preferred.currentData()
        self._change("Saving", lambda _: self._models.prefer(family))

    def _selected_family(self) -> str:
        return self._matchers[max(self.table.currentRow(), 0)].family

    def _refresh(self) -> None:
        family = self._selected_family()

        def work(job: Job) -> str:
            self._session.workspace.refresh(family, job)
            return f"{family} is refreshed from the gallery."

        self._change("Refreshing", work)

    def _reset(self) -> None:
        family = self._selected_family()
        reset = partial(self._change, "Resetting", lambda _: self._models.reset(family))
        question = (
            f"Stop using the {family} matchers trained or learned here, and go back to the "
            "family's own? A search learns from the gallery again when it needs to."
        )
        confirm(self, question, "Reset", reset)

    def _change(self, stage: str, work: Callable[[Job], object]) -> None:
        """Text that `work` returns is shown. Other changes speak for themselves."""
        if self._working.is_busy:
            self._session.refuse("The models are being changed. Wait, or cancel that first.")
        else:
            self._working.start(stage, work, self._show_outcome)

    def _show_outcome(self, outcome: object) -> None:
        self.outcome.setText(outcome if isinstance(outcome, str) else "")
        self._outcome_area.setVisible(isinstance(outcome, str))
        self._session.models_changed.emit()

    def _show_measured(self, is_new: bool) -> None:
        if is_new:
            self._list()

    def _reload(self) -> None:
        self._list()
        if self.isVisible():
            measure = self._session.workspace.measure_families
            self._measuring.start("Measuring the matchers", measure, self._show_measured)

    def _list(self) -> None:
        models = self._models
        self._listing.start(
            "Loading matchers",
            lambda _: (models.all_matchers(), models.packs(), models.auto_families()),
            lambda found: self._show(*found),
        )

    def _show(self, matchers: list[Matcher], packs: list[InstalledPack], auto: list[str]) -> None:
        """A reload may land at any moment, so what the user has chosen stays chosen."""
        position, to_train = self.table.selected_row(), self.family.currentText()
        selected = None if position is None else self._matchers[position].name
        self.table.clearSelection()
        self._matchers, is_same_auto, self._auto = matchers, auto == self._auto, auto
        families = list(dict.fromkeys(matcher.family for matcher in matchers))
        trainable = [family for family in families if family not in BASELINES]
        for box, names in ((self.preferred, families), (self.family, trainable)):
            box.clear()
            for name in names:
                box.addItem(name, name)
            box.setCurrentText(auto[0])
        if is_same_auto:
            self.family.setCurrentText(to_train)
        deep_models = sum(pack.role == "embedding" for pack in packs)
        if deep_models > 1:
            self.preferred.insertItem(0, "The best deep models", AUTO)
        if len(auto) > 1:
            self.preferred.setCurrentIndex(0)
        has_deep_model = deep_models > 0
        self.offer.setVisible(not has_deep_model)
        set_role(self.getting, "panel" if has_deep_model else "lead")
        installed = (f"Installed: {pack}. {pack.warning or ''}".strip() for pack in packs)
        self.packs.setText("\n".join(installed))
        self.packs.setVisible(bool(packs))
        for name, download in self.downloads.items():
            download.setVisible(name not in families)
        self.table.fill(SUMMARY_HEADERS, [summary_row(matcher) for matcher in matchers])
        self.table.hideColumn(SUMMARY_HEADERS.index("Version"))  # The card has it.
        self.table.selectRow(next((n for n, it in enumerate(matchers) if it.name == selected), 0))

    def _show_card(self) -> None:
        while self.card.rowCount():
            self.card.removeRow(0)
        if (position := self.table.selected_row()) is not None:
            matcher = self._matchers[position]
            self.refresh.setText(f"&Refresh {matcher.family} from the gallery")
            self.reset.setText(f"Reset {matcher.family}…")
            for name, text in card_lines(matcher):
                self.card.addRow(label(name, "muted", wrap=False), label(text))
            if chart := tippett_chart(matcher):
                self.card.addRow(chart_panel(chart))
