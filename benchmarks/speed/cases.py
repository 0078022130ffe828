"""Work on cases as they pile up: many cases, a long log, and a case with many probes."""

import itertools
import secrets
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.speed.timing import compare, process
from facetool import Workspace
from facetool.audit.entry import Entry, entries_of
from facetool.audit.events.cases import CaseOpened, CaseSearched, ProbeAdded
from facetool.cases.searching import new_key
from facetool.cases.store import CaseStore
from tests.faces import FACES

_FACETOOL = (sys.executable, "-m", "facetool")


def run(scratch: Path) -> None:
    """Copies of one real search fill the log. Each timed search is of a new photo."""
    for count in (100, 1000, 10_000):
        with _workspace(scratch / f"cases-{count}") as workspace:
            add_cases(workspace, count, 1)
            listing = process(*_FACETOOL, "case", "list", "--workspace", workspace.folder)
            compare(f"`case list`, {count:,} cases, command", listing, {}, rounds=3)
            first = _uncached(workspace, listing)
            compare(f"The first `case list`, {count:,} cases, command", first, {}, rounds=1)
    with _workspace(scratch / "log") as workspace:
        logged, probes = 0, _probes()
        for count in (1000, 10_000, 100_000):
            add_cases(workspace, (count - logged) // 10, 10)
            logged, names = count, (f"Blind {count} {it}" for it in itertools.count())

            def search_blind(names: Iterator[str] = names) -> None:
                case = workspace.cases.create(next(names), blind=True)
                workspace.cases.search(case.name, next(probes))

            compare(f"A first blind search, {count:,} logged searches", search_blind, {})
    for count in (10, 100, 1000):
        with _workspace(scratch / f"probes-{count}") as workspace:
            (name,) = add_cases(workspace, 1, count)
            compare(f"A search in a case of {count:,} probes", _searcher(workspace, name), {})
            inside, outside = _command(workspace, "--case", name), _command(workspace)
            what = f"A search in a case of {count:,} probes, command"
            compare(what, inside, {"a search in no case": outside})
            (blind,) = add_cases(workspace, 1, count, blind=True)
            what = f"A search in a blind case of {count:,} probes"
            compare(what, _searcher(workspace, blind, "*_3.jpg"), {})


def add_cases(
    workspace: Workspace,
    count: int,
    probes: int,
    *,
    blind: bool = False,
    is_photo_kept: bool = False,
) -> list[str]:
    """Add cases that each have so many searched probes, and return their names.

    Each probe names a photo of its own, which cannot be read, unless the model's is kept.
    """
    audit, store = workspace.audit, CaseStore(workspace.audit, workspace.gallery)
    model, names = store.entries("Model"), []
    added: Entry = entries_of(model, ProbeAdded)[0]
    searched: Entry = entries_of(model, CaseSearched)[0]
    with audit.database.writing():
        for _ in range(count):
            case_id, taken = secrets.token_hex(16), set[str]()
            names.append(store.register(case_id, case_id[:12]))
            opened = CaseOpened(name=names[-1], blind=blind)
            audit.append(Entry(opened, audit.examiner, audit.account, case_id))
            for _ in range(probes):
                photo = {} if is_photo_kept else {"sha256": secrets.token_hex(32), "original": None}
                listed = [
                    it.model_copy(update={"key": new_key(taken)})
                    for it in searched.event.candidates
                ]
                own = {"probe_id": secrets.token_hex(6)}
                for entry, more in ((added, {}), (searched, {"candidates": listed})):
                    probe = {"probe": entry.event.probe.model_copy(update=photo)}
                    event = entry.event.model_copy(update=own | probe | more)
                    uid = secrets.token_hex(12)
                    audit.append(replace(entry, event=event, case_id=case_id, uid=uid))
    return names


def _workspace(folder: Path) -> Workspace:
    workspace = Workspace(folder)
    workspace.enroll(FACES / "gallery.csv")
    workspace.cases.create("Model")
    workspace.cases.search("Model", FACES / "probes/D-016.jpg")
    return workspace


def _probes(pattern: str = "*_1.jpg") -> Iterator[Path]:
    return iter(sorted((FACES / "train").glob(pattern)))


def _searcher(workspace: Workspace, name: str, pattern: str = "*_1.jpg") -> Callable[[], object]:
    probes = _probes(pattern)
    return lambda: workspace.cases.search(name, next(probes))


def _command(workspace: Workspace, *options: str) -> Callable[[], object]:
    probes = _probes("*_2.jpg")
    search = (*_FACETOOL, "--workspace", str(workspace.folder), "search", *options)
    return lambda: process(*search, next(probes))()


def _uncached(workspace: Workspace, listing: Callable[[], object]) -> Callable[[], None]:
    """As after an upgrade, when no case's state is known."""

    def list_anew() -> None:
        with (database := workspace.audit.database).writing():
            database.rows("UPDATE case_seals SET progress = NULL")
        listing()

    return list_anew
