"""The tags, and the choice of matcher."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QSpinBox, QWidget

from facetool.gui.session import Session
from facetool.gui.tasks import timer
from facetool.gui.widgets.controls import caption, combo, label, named
from facetool.gui.widgets.layouts import captioned, column, row
from facetool.job import Job
from facetool.matching.matcher import Matcher
from facetool.matching.selection import AUTO, MatcherChoice, untrained_labels
from facetool.tags import KNOWN_LABELS, MAX_AGE, NO_TAGS, Tags
from facetool.wording import qualified

_UNKNOWN_AGE = -1
_AGE_PAUSE_MS = 350
_TAG_TIP = (
    "From the record or your own judgement. It chooses the matcher and never filters the gallery."
)


class QueryForm(QWidget):
    """The fields for tags and matcher, held in `query`. Only the user's changes emit `edited`."""

    edited = Signal(object, str)

    def __init__(
        self, session: Session, is_one_row: bool = False, has_matcher: bool = True
    ) -> None:
        super().__init__()
        self._models, self._lane = session.workspace.models, session.tasks.lane()
        self._matchers: dict[str, list[Matcher]] = {}
        self._preferred = ""
        self.query: tuple[Tags, str] = (NO_TAGS, AUTO)
        self._is_one_row = is_one_row
        self.labels: dict[str, QComboBox] = {}
        self.age = QSpinBox(minimum=_UNKNOWN_AGE, maximum=MAX_AGE)
        self.age.setSpecialValueText("Unknown")
        named(self.age, "Age", "The age when the photo was taken")
        tip = "Auto picks the most specific trained matcher that fits the tags"
        self.matcher = combo("Matcher", tip, [("Auto", AUTO)])
        self.matcher.activated.connect(self._read)
        self.hint = label(role="muted")
        self.hint.setToolTip("Train cohort matchers on the Models screen")

        self._fields = row() if is_one_row else QFormLayout()
        for demographic in KNOWN_LABELS:
            self._add_demographic(demographic, len(self.labels))
        self._add_field("Age", self.age, 2)
        if has_matcher:
            self._add_field("Matcher", self.matcher, 3)
        self.setLayout(column(self._fields) if is_one_row else column(self._fields, self.hint))

        # Stepping from 20 to 35 is one change of mind, and should be one recorded search.
        self._age_pause = timer(self, _AGE_PAUSE_MS, self._read)
        self.age.valueChanged.connect(lambda: self._age_pause.start())
        self.age.editingFinished.connect(self.commit)
        session.models_changed.connect(self._load_matchers)
        self.show_query(*self.query)
        QTimer.singleShot(0, self, self._load_matchers)  # Not while the screen is being built.

    def commit(self) -> None:
        """Take an age that is still being typed."""
        if self._age_pause.isActive():
            self._read()

    def show_query(self, tags: Tags, matcher: str) -> None:
        """Show tags and a `--matcher` value, and say if no matcher is trained for a tag."""
        self.query = (tags, matcher)
        for demographic, box in self.labels.items():
            _select(box, tags.labels.get(demographic))
        age = _UNKNOWN_AGE if tags.age is None else tags.age
        if age != self.age.value():
            self.age.setValue(age)
        self._age_pause.stop()
        choice = MatcherChoice.parse(matcher)
        family = choice.family or self._preferred
        if choice.is_by_tags and family in self._matchers and self.matcher.findData(matcher) < 0:
            self.matcher.addItem(f"Auto ({family})", matcher)  # A case was searched that way.
        self.matcher.setCurrentIndex(max(self.matcher.findData(matcher), 0))
        untrained = untrained_labels(self._matchers.get(family, []), tags) if self._matchers else {}
        names = " or ".join(untrained.values())
        self.hint.setText(f"No {family} matcher is trained for {names}. Train one under Models.")
        self.hint.setVisible(bool(untrained) and not self._is_one_row)

    def _read(self) -> None:
        chosen = {demographic: box.currentData() for demographic, box in self.labels.items()}
        age = None if self.age.value() == _UNKNOWN_AGE else self.age.value()
        tags = Tags(chosen.pop("gender"), chosen.pop("race"), age, chosen)
        self.show_query(tags, self.matcher.currentData())
        self.edited.emit(*self.query)

    def _load_matchers(self) -> None:
        def load(_: Job) -> tuple[dict[str, list[Matcher]], str]:
            matchers = {family: self._models.matchers(family) for family in self._models.families()}
            return matchers, self._models.preferred_family()

        self._lane.start("Loading matchers", load, self._show_matchers)

    def _show_matchers(self, loaded: tuple[dict[str, list[Matcher]], str]) -> None:
        self._matchers, self._preferred = loaded
        self.matcher.clear()
        self.matcher.addItem(f"Auto ({self._preferred})", AUTO)
        for family, matchers in self._matchers.items():
            self.matcher.insertSeparator(self.matcher.count())
            if family != self._preferred and len(matchers) > 1:
                self.matcher.addItem(f"Auto ({family})", str(MatcherChoice(family)))
            for matcher in matchers:
                is_balanced = not matcher.cohort.labels and matcher.card.is_trained
                text = qualified(matcher.name, {"balanced": is_balanced})
                self.matcher.addItem(text, matcher.name)
                for demographic, value in matcher.cohort.labels:
                    if demographic not in (*self.labels, "age"):
                        self._add_demographic(demographic, len(self.labels) + 1)
                    if demographic != "age":
                        _select(self.labels[demographic], value)
        self.show_query(*self.query)
        if self.matcher.currentData() != self.query[1]:  # The chosen matcher is gone.
            self._read()

    def _add_demographic(self, demographic: str, position: int) -> None:
        choices = [("Unknown", None), *((_title(v), v) for v in KNOWN_LABELS.get(demographic, ()))]
        box = self.labels[demographic] = combo(_title(demographic), _TAG_TIP, choices)
        box.activated.connect(self._read)
        self._add_field(_title(demographic), box, position)

    def _add_field(self, name: str, field: QWidget, position: int) -> None:
        if isinstance(self._fields, QFormLayout):
            self._fields.insertRow(position, caption(name), field)
        else:
            self._fields.insertLayout(position, captioned(name, field))


def _select(box: QComboBox, value: str | None) -> None:
    if value and box.findData(value) < 0:
        box.addItem(_title(value), value)
    box.setCurrentIndex(box.findData(value) if value else 0)


def _title(label_text: str) -> str:
    return label_text.replace("-", " ").title()
