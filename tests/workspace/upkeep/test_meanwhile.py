"""Others' work during an expunge, a backup or a listing."""

import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from facetool import Job, Workspace
from facetool.audit.events.gallery import RecordsSealed
from facetool.cases import holds
from facetool.gallery.seals import seal
from facetool.gallery.store_files import StoreFiles
from facetool.intake.record import Record
from facetool.store.pages import Pages
from facetool.workspace.expunging import expunger
from facetool.workspace.upkeep import contents, leftovers
from facetool.workspace.upkeep.erasure import is_erasing
from tests.faces import FACES
from tests.formats.kept_files import PROBE
from tests.store.test_database import is_write_locked


def after(monkeypatch, owner, name, work):
    """Have `work` follow the first call of a function."""
    function, to_do = getattr(owner, name), [work]

    def followed(*arguments):
        result = function(*arguments)
        if to_do:
            to_do.pop()()
        return result

    monkeypatch.setattr(owner, name, followed)


def calls_under_the_lock(monkeypatch, workspace, *functions):
    calls = []

    def watched(function, *arguments):
        calls.append((function.__name__, is_write_locked(workspace.gallery.database.path)))
        return function(*arguments)

    for owner, name in functions:
        monkeypatch.setattr(owner, name, partial(watched, getattr(owner, name)))
    return calls


def bytes_in(folder):
    """Another process reads them, since closing a file here would drop SQLite's locks on it."""
    script = """import pathlib, sys
for it in pathlib.Path(sys.argv[1]).rglob('*'):
    it.is_file() and sys.stdout.buffer.write(it.read_bytes())"""
    return subprocess.check_output([sys.executable, "-S", "-c", script, folder])


@pytest.mark.parametrize(("is_about_them", "readings"), [(False, 1), (True, 2)])
def test_an_expunge_reads_the_whole_workspace_only_without_the_lock(
    used, monkeypatch, is_about_them, readings
):
    used.search(PROBE, matcher="4sf", top=1)
    slow = (expunger, "find_traces"), (contents, "originals_in_use"), (leftovers, "_of_originals")
    calls = calls_under_the_lock(monkeypatch, used, *slow, (holds, "require_none_missing"))
    top = 100 if is_about_them else 1
    after(monkeypatch, expunger, "_plan", lambda: used.search(PROBE, matcher="4sf", top=top))
    used.expunge("T-030")
    assert [name for name, _ in calls].count("find_traces") == readings
    assert len(set(calls)) == 4 and not any(is_locked for _, is_locked in calls)
    assert b"T-030" not in bytes_in(used.folder)


def test_a_note_that_is_written_while_an_expunge_is_planned_is_blanked_too(used, monkeypatch):
    used.cases.create("New")
    after(monkeypatch, expunger, "_plan", lambda: used.cases.add_note("New", "Ask T-030"))
    used.expunge("T-030")
    assert used.cases.get("New").notes[0].event.text == "Ask [expunged]"


def test_a_command_searches_in_the_middle_of_an_erasure_and_leaves_it_alone(used, monkeypatch):
    seen = []

    def search():
        with Workspace(used.folder) as other:
            found = other.search(PROBE, matcher="4sf", top=100).candidates
            seen.append((is_erasing(other.gallery.database), len(found)))

    used.search(PROBE, matcher="4sf")  # It notices that the files have been copied.
    monkeypatch.setattr(StoreFiles, "damage", lambda _: pytest.fail("Every row was checked."))
    after(monkeypatch, Pages, "require_free_pages_blank", search)
    used.expunge("T-030")
    assert seen == [(True, 30)] and not is_erasing(used.gallery.database)


def test_a_photo_that_comes_into_use_while_leftovers_are_sought_stays(used, monkeypatch):
    enrolled, searched = FACES / "gallery/D-001.jpg", FACES / "probes/D-016.jpg"
    before = set(used.gallery.originals.glob("*/*"))

    def work():
        used.enroll(enrolled)
        used.cases.create("New")
        used.cases.search("New", searched, matcher="4sf")

    seek = leftovers._of_originals
    monkeypatch.setattr(leftovers, "_of_originals", lambda *it: (work(), seek(*it))[1])
    assert leftovers.Leftovers(used.gallery).remove() == []
    assert len(set(used.gallery.originals.glob("*/*")) - before) == 2


@pytest.mark.parametrize("seed", range(2))
def test_no_file_holds_someone_expunged_from_a_gallery_that_has_changed_at_random(
    used, seed, monkeypatch
):
    monkeypatch.setattr("facetool.enrolment.merging.require_readable", list)  # They have no files.
    lots, gallery, marks = random.Random(seed), used.gallery, {}
    (model,), names = gallery.photos_of("T-030"), {}

    def mark(subject, length):
        marks.setdefault(subject, set()).add(text := f"fade{lots.randbytes(6).hex()}")
        return (text * length)[:length]

    def in_any_file():
        return {it.decode() for it in re.findall(rb"fade[0-9a-f]{12}", bytes_in(used.folder))}

    with gallery.database.writing():
        for _ in range(3000):
            subject = f"P{lots.randrange(60):02}x"
            row = gallery.add_subject(subject, names.setdefault(subject, mark(subject, 16)))
            record = Record(FACES / mark(subject, lots.randrange(20, 200)), "")
            thumbnail = mark(subject, lots.randrange(20, 8000)).encode()
            found = (mark(subject, 64), None, model.face, model.detector, thumbnail)
            gallery.add_photo(row, record, *found)
            if lots.random() < 0.3:  # A correction, which changes the size of its rows.
                photo = lots.choice(gallery.photos_of(subject)).id
                gallery.set_flaws(photo, {mark(subject, lots.randrange(20, 400)): 1.0})
        photos = gallery.database.column("SELECT id FROM photos WHERE original IS NULL")
        seal(used.audit, photos, RecordsSealed)
    pairs = list(zip(*[iter(lots.sample(sorted(marks), 12))] * 2, strict=True))
    for one, other in pairs:
        used.records.merge(one, other)
    for one, other in pairs:
        used.expunge(one)
        assert not in_any_file() & (marks.pop(one) | marks.pop(other))
    assert {names[it] for it in marks} <= in_any_file()
    assert used.verify_audit().problem is None


def test_cases_are_listed_while_someone_else_is_writing(used):
    used.cases.create("New")
    database, query = (
        used.gallery.database,
        "SELECT count(*) FROM case_seals WHERE progress IS NULL",
    )
    with ThreadPoolExecutor(1) as other:
        with database.writing():
            assert "New" in [it.name for it in other.submit(used.cases.summaries).result(30)]
        assert database.value(query)
        assert other.submit(database.value, "PRAGMA busy_timeout").result() == 60_000
    used.cases.summaries()
    assert not database.value(query)


def test_a_copy_of_the_records_goes_steadily_on_though_others_write(used, tmp_path, monkeypatch):
    def write(stage, done, total):
        if stage == "Copying the records" and total > 1:
            steps.append(done)
            assert len(steps) < 100
            used.gallery.database.set_setting("busy", str(len(steps)))

    steps = []
    monkeypatch.setattr("facetool.store.database._PAGES_A_STEP", 20)
    assert used.backup(tmp_path / "backup", Job(write)).check.is_sound
    assert len(steps) > 3 and steps == sorted(set(steps))
