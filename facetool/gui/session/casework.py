"""The open case, its examiner, and the queue that saves each change to it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from facetool.cases.case import Case, CaseProbe
from facetool.errors import FacetoolError
from facetool.gui.drafts import Drafts
from facetool.gui.tasks import Tasks
from facetool.job import Job
from facetool.workspace.api import Workspace


class Casework(QObject):
    """The part of a `Session` that knows nothing of the search on show."""

    case_changed = Signal()
    case_left = Signal()
    """The case or the examiner is another, or the case can no longer be shown."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace, self.tasks = workspace, Tasks(self)
        self.case: Case | None = None
        self.case_names: list[str] = []
        self.case_name: str | None = None
        self.case_problem: str | None = None
        """Why the case of that name cannot be shown. Searches are then refused too."""

        self._case_probe_id: str | None = None
        self.drafts = Drafts(workspace.cases)
        self._saving = self.tasks.lane(is_queue=True)
        self.tasks.found_altered.connect(self.reload_case)
        self.reload_case()

    @property
    def is_saving(self) -> bool:
        return self._saving.is_busy

    @property
    def case_probe(self) -> CaseProbe | None:
        """The probe that was last chosen or searched, or else the case's latest."""
        probes = self.case.probes if self.case else []
        chosen = [it for it in probes if it.id == self._case_probe_id] or probes
        return chosen[-1] if chosen else None

    def open_case(self, name: str | None) -> None:
        """Record searches in this case from now on, or in no case if it is None."""
        if name != self.case_name:
            self.case_name = name
            self._leave_case()
        self.reload_case()

    def set_examiner(self, name: str) -> None:
        """Change the name on the record, and reload the case as that examiner may see it."""
        audit = self.workspace.audit
        if name.strip() != audit.examiner:
            self._leave_case()  # It was the last examiner's view.
            self._saving.start(
                "Saving", lambda _: audit.set_examiner(name), lambda _: self.reload_case()
            )

    def choose_case_probe(self, probe_id: str) -> None:
        """Make this the probe that Cases and Compare show."""
        self._case_probe_id = probe_id
        self.case_changed.emit()

    def change_case(
        self, change: Callable[[str], object] | None, then: Callable[[], object] = lambda: None
    ) -> None:
        """Queue `change(case name)`, if there is one, and show the case as it then is."""
        name, cases = self.case_name, self.workspace.cases

        def work(_: Job) -> tuple[list[str], Case | str | None]:
            if name and change:
                change(name)
            # Reading a blind case records that its scores were seen, so not once it has been left.
            try:
                found = cases.get(name) if name and name == self.case_name else None
            except FacetoolError as error:
                return cases.names(), str(error)
            return cases.names(), found

        def show(found: tuple[list[str], Case | str | None]) -> None:
            if not self._saving.is_busy and name == self.case_name:
                self.case_names = found[0]
                self._show_case(found[1])
            then()

        def fail(problem: str) -> None:
            self.refuse(problem)
            if change:
                self.reload_case()

        self._saving.start("Saving the case", work, show, fail)

    def save_drafts(self) -> None:
        """Queue the writing of the open case's unsaved drafts."""
        if self.case:
            self.change_case(self.drafts.writer(self.case))

    def close_case(self, ask: Callable[[int, Callable[[], None]], object]) -> None:
        """Save the drafts, and close the case. If it has any, `ask(count, go_ahead)` instead."""
        if not (case := self.case):
            return
        cases, write_drafts, left = self.workspace.cases, self.drafts.writer(case), list[int]()

        def close_unless_drafted(name: str) -> None:
            write_drafts(name)
            if count := cases.draft_count(name):
                left.append(count)
            else:
                cases.set_closed(name, True)

        def go_ahead() -> None:
            self.change_case(lambda _: cases.set_closed(case.name, True))

        self.change_case(close_unless_drafted, lambda: left and ask(left[0], go_ahead))

    def finish_saving(self) -> int:
        """Wait for the drafts to be written, and return how many could not be."""
        if self.drafts.unsaved:
            self.save_drafts()
            self._saving.wait()
        return self.drafts.unsaved

    def reload_case(self) -> None:
        """Read the case again, after any changes that are waiting."""
        self.change_case(None)

    def refuse(self, reason: str) -> None:
        """Tell the user, in the message bar, why something was not done."""
        self.tasks.failed.emit(reason)

    def _leave_case(self, problem: str | None = None) -> None:
        self.case, self.case_problem = None, problem
        self.case_left.emit()
        self.case_changed.emit()

    def _show_case(self, found: Case | str | None) -> None:
        if isinstance(found, str):
            self._leave_case(found)
            return
        self.case, self.case_problem = found, None
        if found:
            self.drafts.catch_up(found)
        self.case_changed.emit()
