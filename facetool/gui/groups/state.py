"""The open case's collection as the Groups screen knows it, and the work that changes it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from facetool.audit.events.groups import NO_GROUP
from facetool.groups.collection import Group, MediaCollection, own_entries
from facetool.groups.deciding import Regrouped
from facetool.groups.suggesting import Examination
from facetool.gui.session import Session
from facetool.imaging.face import FaceChoice
from facetool.job import Job

_MOST_NOTES = 2


class GroupState(QObject):
    """The collection and the chosen groups, which the screen's panes share."""

    changed = Signal()
    """The collection is another, or what may be done with it has changed."""

    choice_changed = Signal()
    examined = Signal()
    said = Signal(str)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self.groups = session, session.workspace.groups
        self.name: str | None = None
        self.collection: MediaCollection | None = None
        self.is_outdated = False
        self.chosen: list[int] = []
        """The numbers of the groups on show. `NO_GROUP` stands for the ungrouped faces."""

        self.examination: Examination | None = None
        # Loads share the queue with decisions, so that an old state never lands on a newer one.
        self._saving = session.tasks.lane(is_queue=True)
        self._working, self._examining = session.tasks.lane(), session.tasks.lane()

    @property
    def is_working(self) -> bool:
        return self._working.is_busy

    @property
    def can_change(self) -> bool:
        return not self.why_locked

    @property
    def why_locked(self) -> str:
        """Why the collection cannot be changed, or nothing if it can."""
        case = self._session.case
        if self._session.case_name is None:
            return "Groups belong to a case. Choose or open one first."
        if not (case and self.collection):
            return "The case has not been read yet."
        if case.is_review_copy:
            return "The groups of a copy for review cannot be changed."
        return "The case is closed. Reopen it to change its groups." if case.is_closed else ""

    @property
    def group(self) -> Group | None:
        """The group on show, if there is just one."""
        is_one = len(self.chosen) == 1 and self.chosen[0] != NO_GROUP
        return self.collection.group(self.chosen[0]) if self.collection and is_one else None

    def follow_case(self) -> None:
        """Reload if another case is open, or if this one has newer work on its groups."""
        case, shown = self._session.case, self.collection
        if (name := case.name if case else None) != self.name:
            self.name = name
            self.said.emit("")
            self.forget()
            self.reload()
        elif case and shown and len(own_entries(case.entries)) > len(shown.entries):
            self.reload()
        else:
            self.changed.emit()

    def forget(self) -> None:
        """Drop the collection, so that nothing of it stays on show."""
        self._examining.abandon()
        self.collection, self.chosen, self.examination = None, [], None
        self.changed.emit()

    def reload(self) -> None:
        """Read the collection again, after any decisions that are waiting."""
        if name := self.name:

            def load(_: Job) -> tuple[MediaCollection, bool]:
                return (collection := self.groups.get(name)), self.groups.is_outdated(collection)

            def show(found: tuple[MediaCollection, bool]) -> None:
                if name == self.name:
                    self.is_outdated = found[1]
                    self._show(found[0], self.chosen)

            self._saving.start("Loading the groups", load, show)

    def choose(self, groups: list[int]) -> None:
        """Show the groups with these numbers."""
        if groups != self.chosen:
            self._examining.abandon()
            self.chosen, self.examination = groups, None
            self.choice_changed.emit()

    def add(self, sources: Sequence[Path], face: FaceChoice, stretch: float | None = None) -> None:
        """Add files to the collection, and group it again."""

        def work(name: str, job: Job) -> str:
            added = self.groups.add(name, *sources, face=face, stretch=stretch, job=job)
            passed = f" Passed over as not photos or videos: {len(added.skipped):,}."
            notes = "".join(
                f" {Path(it.path).name}: {it.reason}" for it in added.notes[:_MOST_NOTES]
            )
            if len(added.notes) > _MOST_NOTES:
                notes += f" And {len(added.notes) - _MOST_NOTES:,} more such."
            return added.summary() + (passed if added.skipped else "") + notes

        self._work("Adding files", work)

    def regroup(self) -> None:
        """Read any files that are left, and group the collection again."""
        self._work("Grouping", lambda name, job: self.groups.regroup(name, job).summary())

    def undo(self) -> None:
        """Undo the latest decision, unless another is being saved."""
        if not self._saving.is_busy:  # It must be the decision that the examiner has just seen.
            self._work("Undoing", lambda name, job: f"{self.groups.undo(name, job).text}.")

    def remove(self, paths: Sequence[Path]) -> None:
        """Take files out of the collection."""
        self._work(
            "Removing files",
            lambda name, _: f"Files taken out of the groups: {self.groups.remove(name, paths):,}.",
        )

    def decide(
        self,
        decision: Callable[[str], Regrouped],
        then: Callable[[], object] = lambda: None,
        follows: bool = False,
    ) -> None:
        """Save `decision(case name)`. With `follows`, then show the group that it was about."""
        if not (name := self.name):
            return

        def show(decided: Regrouped) -> None:
            if name == self.name:
                chosen = [decided.group] if follows and decided.group else self.chosen
                self._show(decided.collection, chosen)
                self.said.emit(f"{decided.text}.")
                then()

        def fail(problem: str) -> None:
            self._session.refuse(problem)
            self.reload()

        self._saving.start("Saving the decision", lambda _: decision(name), show, fail)

    def when_saved(self, then: Callable[[], object]) -> None:
        """Call `then` once the waiting decisions are saved."""
        self._saving.start("Saving the decision", lambda _: None, lambda _: then())

    def examine(self) -> None:
        """Ask the matcher for the group's tags for splits and merges."""
        if (name := self.name) and (group := self.group):

            def show(found: Examination) -> None:
                self.examination = found
                self.examined.emit()

            examine = partial(self.groups.examine, name, group.number)
            self._examining.start("Re-examining the group", examine, show)

    def _work(self, stage: str, work: Callable[[str, Job], str]) -> None:
        if not (name := self.name) or self.is_working:
            return

        def finish(text: str) -> None:
            self.said.emit(text if name == self.name else "")
            self.reload()

        def fail(problem: str) -> None:
            self._session.refuse(problem)
            finish("")

        self._working.start(stage, lambda job: work(name, job), finish, fail)
        self.changed.emit()

    def _show(self, collection: MediaCollection, chosen: Sequence[int]) -> None:
        self._examining.abandon()
        kept = [it for it in chosen if it == NO_GROUP or collection.has_group(it)]
        self.collection, self.examination = collection, None
        first = collection.groups[0].number if collection.groups else NO_GROUP
        self.chosen = kept or ([first] if len(collection.ids) else [])
        self.changed.emit()
