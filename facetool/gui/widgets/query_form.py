"""The tags, and the choice of matcher."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFormLayout, QSpinBox, QWidget

from facetool.gui.session import Session
from facetool.gui.tasks import timer
from facetool.gui.widgets.controls import caption, combo, label, named
from facetool.gui.widgets.layouts import captioned, column, row
from facetool.imaging.conditions import GOOD
from facetool.job import Job
from facetool.matching.fusion import JOINER
from facetool.matching.matcher import Matcher
from facetool.matching.selection import AUTO, MatcherChoice, untrained_labels
from facetool.models.families import family_named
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
        self._session, self._lane = session, session.tasks.lane()
        self._matchers: dict[str, list[Matcher]] = {}
        self._auto_families: list[str] = []
        self.query: tuple[Tags, str] = (NO_TAGS, AUTO)
        self._is_one_row = is_one_row
        self.labels: dict[str, QComboBox] = {}
        self.age = QSpinBox(minimum=_UNKNOWN_AGE, maximum=MAX_AGE)
        self.age.setSpecialValueText("Unknown")
        named(self.age, "Age", "The age when the photo was taken")
        tip = (
            "Auto picks the matcher for the tags and for how the probe was captured. If need be, "
            "it first learns that matcher from the gallery."
        )
        self.matcher = combo("Matcher", tip, [("Auto", AUTO)])
        self.matcher.activated.connect(self._read)
        # Long names widen the open list, and not the form.
        policy = QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        self.matcher.setSizeAdjustPolicy(policy)
        self.matcher.setMinimumContentsLength(12)
        self.hint = label(role="muted")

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
        session.result_changed.connect(self._follow_result)
        self.show_query(*self.query)
        QTimer.singleShot(0, self, self._load_matchers)  # Not while the screen is being built.

    def showEvent(self, event: QShowEvent) -> None:
        if self._matchers:  # Work on another screen may have learned more.
            self._load_matchers()

    def commit(self) -> None:
        """Take an age that is still being typed."""
        if self._age_pause.isActive():
            self._read()

    def show_query(self, tags: Tags, matcher: str) -> None:
        """Show tags and a `--matcher` value, and say what a tag with no matcher will do."""
        self.query = (tags, matcher)
        for demographic, box in self.labels.items():
            _select(box, tags.labels.get(demographic))
        age = _UNKNOWN_AGE if tags.age is None else tags.age
        if age != self.age.value():
            self.age.setValue(age)
        self._age_pause.stop()
        choice = MatcherChoice.parse(matcher)
        if self.matcher.findData(matcher) < 0 and self._is_made_on_need(choice):
            self._add_choice(choice, matcher)  # A case was searched that way.
        self.matcher.setCurrentIndex(max(self.matcher.findData(matcher), 0))
        self._show_hint()

    def _is_made_on_need(self, choice: MatcherChoice) -> bool:
        """Whether a search can use this choice though no stored matcher has its name."""
        is_installed = bool(choice.families) and set(choice.families) <= set(self._matchers)
        is_made = choice.is_by_tags or len(choice.families) > 1 or choice.condition != GOOD
        return is_installed and is_made

    def _show_hint(self) -> None:
        tags, choice = self.query[0], MatcherChoice.parse(self.query[1])
        family = next(iter(choice.families or self._auto_families), "")
        stored = self._matchers.get(family, [])
        names = untrained_labels(stored, tags).values() if stored else ()
        result, kind = self._session.result, family_named(family)
        if not names:
            hint = ""
        elif not kind.adapts:
            advice = " Train one under Models." if kind.learner else ""
            hint = f"{family} has no matcher for {' or '.join(names)}.{advice}"
        elif not choice.is_by_tags or (result and self._session.setup.tags == tags):
            hint = ""  # The result says what was used, and why.
        else:
            hint = (
                f"Auto learns a matcher for {' and '.join(names)} from the gallery, if that has "
                "enough such subjects."
            )
        self.hint.setText(hint)
        self.hint.setVisible(bool(hint) and not self._is_one_row)

    def _follow_result(self) -> None:
        self._show_hint()
        if self._session.result or self._session.is_blind_search_done:
            self._load_matchers()  # The search may have learned some.

    def _read(self) -> None:
        chosen = {demographic: box.currentData() for demographic, box in self.labels.items()}
        age = None if self.age.value() == _UNKNOWN_AGE else self.age.value()
        tags = Tags(chosen.pop("gender"), chosen.pop("race"), age, chosen)
        self.show_query(tags, self.matcher.currentData())
        self.edited.emit(*self.query)

    def _load_matchers(self) -> None:
        models = self._session.workspace.models

        def load(_: Job) -> tuple[dict[str, list[Matcher]], list[str]]:
            matchers: dict[str, list[Matcher]] = {}
            for matcher in models.all_matchers():
                matchers.setdefault(matcher.family, []).append(matcher)
            return matchers, models.auto_families()

        self._lane.start("Loading matchers", load, lambda found: self._show_matchers(*found))

    def _show_matchers(self, by_family: dict[str, list[Matcher]], auto: list[str]) -> None:
        if (_versions(by_family), auto) == (_versions(self._matchers), self._auto_families):
            return  # The list may be open, or an age half typed.
        self._matchers, self._auto_families = by_family, auto
        self.matcher.clear()
        self.matcher.addItem(f"Auto ({auto[0] if len(auto) == 1 else 'best deep models'})", AUTO)
        if len(auto) > 1:
            self._add_choice(MatcherChoice(JOINER.join(auto)))
        for family, matchers in by_family.items():
            self.matcher.insertSeparator(self.matcher.count())
            if [family] != auto and (len(matchers) > 1 or family_named(family).adapts):
                self._add_choice(MatcherChoice(family))
            for matcher in matchers:
                is_balanced = matcher is matchers[0] and len(matchers) > 1
                marks = {"balanced": is_balanced, "validated worse": matcher.card.is_harmful}
                if matcher.condition == GOOD or not matcher.cohort.labels:  # Or it lists 100.
                    self.matcher.addItem(qualified(matcher.name, marks), matcher.name)
                for demographic, value in matcher.cohort.labels:
                    if demographic not in (*self.labels, "age"):
                        self._add_demographic(demographic, len(self.labels) + 1)
                    if demographic != "age":
                        _select(self.labels[demographic], value)
        self.matcher.view().setMinimumWidth(self.matcher.view().sizeHintForColumn(0) + 40)
        self.show_query(*self.query)
        if self.matcher.currentData() != self.query[1]:  # The chosen matcher is gone.
            self._read()

    def _add_choice(self, choice: MatcherChoice, value: str | None = None) -> None:
        text = f"Auto ({choice.family})" if choice.is_by_tags else str(choice)
        self.matcher.addItem(text, value or str(choice))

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


def _versions(by_family: dict[str, list[Matcher]]) -> list[str]:
    return [it.version for matchers in by_family.values() for it in matchers]


def _select(box: QComboBox, value: str | None) -> None:
    if value and box.findData(value) < 0:
        box.addItem(_title(value), value)
    box.setCurrentIndex(box.findData(value) if value else 0)


def _title(label_text: str) -> str:
    return label_text.replace("-", " ").title()
