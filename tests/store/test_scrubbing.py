import random
import re
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from facetool.store import scrubbing
from facetool.store.database import Database
from facetool.store.pages import Pages
from tests.store.test_database import is_write_locked

MARK = re.compile(rb"<\d{6}>")


class Churn:
    """Random inserts, changes of size, moves and deletions. Each value carries a new mark."""

    def __init__(self, database, seed):
        self.database, self.lots, self.marks, self.rows = database, random.Random(seed), 0, {}
        self.deleted = set()
        database.rows("CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, note TEXT)")
        database.rows("CREATE INDEX people_by_name ON people (name)")
        database.rows("CREATE TABLE names (name TEXT PRIMARY KEY) WITHOUT ROWID")

    def run(self, steps):
        lots, run = self.lots, self.database.rows
        with self.database.writing():
            for _ in range(steps):
                if old := self.rows.pop(row := lots.randrange(1500), None):
                    run("DELETE FROM names WHERE name = ?", old[0])
                    self.deleted.update(MARK.findall(old[0].encode()))
                if lots.random() < 0.3:
                    run("DELETE FROM people WHERE id = ?", row)
                    continue
                self.marks += 1
                mark = f"<{self.marks:06}>"
                name = f"{lots.random()}{mark * lots.randint(1, 9)}"
                self.rows[row] = values = name, mark * lots.choice([1, 5, 40, 300, 1200])
                upsert = "ON CONFLICT DO UPDATE SET name = ?2, note = ?3"
                run(f"INSERT INTO people VALUES (?1, ?2, ?3) {upsert}", row, *values)
                run("INSERT INTO names VALUES (?)", name)

    def require_whole(self):
        stored = self.database.rows("SELECT * FROM people")
        assert {row: (name, note) for row, name, note in stored} == self.rows
        assert self.database.value("PRAGMA integrity_check") == "ok"


def marks_in(database):
    """Another process reads them, since closing a file here would drop SQLite's locks on it."""
    files = [it for it in database.path.parent.iterdir() if it.suffix in (".db", ".db-wal")]
    script = "import sys\nfor it in sys.argv[1:]: sys.stdout.buffer.write(open(it, 'rb').read())"
    data = subprocess.check_output([sys.executable, "-S", "-c", script, *files])
    return set(MARK.findall(data))


@pytest.fixture
def database(tmp_path):
    (path := tmp_path / "workspace.db").touch()
    with closing(Database(path)) as opened:
        yield opened


@pytest.fixture
def statements(monkeypatch):
    connect, seen = sqlite3.connect, []

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(seen.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    return seen


def test_secure_delete_alone_leaves_deleted_rows_in_the_file(database):
    churn = Churn(database, 0)
    churn.run(4000)
    database.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    assert marks_in(database) & churn.deleted


@pytest.mark.parametrize("seed", range(4))
def test_nothing_deleted_stays_or_comes_back_though_others_write_meanwhile(
    database, seed, statements, monkeypatch
):
    churn, zero_gaps, unlocked = Churn(database, seed), Pages.zero_gaps, []

    def beside_a_writer(pages, numbers):
        if is_write_locked(database.path):
            churn.require_whole()  # Its cache now holds pages that are about to be zeroed.
            return zero_gaps(pages, numbers)
        unlocked.append(pages.count)
        for start in range(4):
            churn.run(churn.lots.choice([0, 5, 300]))
            zero_gaps(pages, numbers[start::4])
        return None

    monkeypatch.setattr(Pages, "zero_gaps", beside_a_writer)
    for _ in range(4):
        churn.run(2000)
        deleted = set(churn.deleted)
        database.erase_deleted()
        assert not marks_in(database) & deleted
        churn.run(300)
        assert not marks_in(database) & deleted
        churn.require_whole()
    assert len(unlocked) == 4 and "VACUUM" not in statements


@pytest.mark.parametrize("is_log_kept", [False, True])
def test_a_writer_brings_nothing_back_from_its_cache_or_the_log(database, monkeypatch, is_log_kept):
    churn, zero_gaps, zero_all = Churn(database, 0), Pages.zero_gaps, scrubbing._zero_unused_space
    churn.run(2000)
    deleted = set(churn.deleted)
    database.rows("PRAGMA cache_size = 100000")
    reader = sqlite3.connect(database.path)

    def write_first(pages, numbers):
        if not is_write_locked(database.path):
            churn.run(300)
            if is_log_kept:  # Nobody can start the log afresh while it is being read.
                reader.execute("BEGIN").execute("SELECT * FROM settings").fetchall()
        zero_gaps(pages, numbers)

    def write_at_once(*arguments):
        zero_all(*arguments)
        churn.run(300)
        reader.close()

    monkeypatch.setattr(Pages, "zero_gaps", write_first)
    monkeypatch.setattr(scrubbing, "_zero_unused_space", write_at_once)
    database.erase_deleted()
    assert not marks_in(database) & deleted
    churn.require_whole()


def test_threads_that_write_and_read_throughout_lose_nothing(database):
    churn, is_done = Churn(database, 0), threading.Event()
    churn.run(3000)

    def repeat(work):
        while not is_done.wait(0.01):
            work()

    works = (lambda: churn.run(20), lambda: database.value("SELECT max(note) FROM people"))
    threads = [threading.Thread(target=repeat, args=[it]) for it in works]
    for thread in threads:
        thread.start()
    try:
        for _ in range(5):
            with database.writing():
                deleted = set(churn.deleted)
            database.erase_deleted()
    finally:
        is_done.set()
        for thread in threads:
            thread.join()
    assert not marks_in(database) & deleted
    churn.require_whole()


def test_a_slow_reader_holds_up_the_erasure_but_no_writer(database, monkeypatch):
    churn, waits = Churn(database, 0), []
    churn.run(1000)
    with closing(sqlite3.connect(database.path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM people").fetchall()
        churn.run(1000)

        def pause(_):
            waits.append(is_write_locked(database.path))
            if len(waits) == 3:
                reader.rollback()

        monkeypatch.setattr("facetool.store.scrubbing.time.sleep", pause)
        database.erase_deleted()
        monkeypatch.undo()
    assert waits == [False] * 3 and not marks_in(database) & churn.deleted


@pytest.mark.parametrize("rows", ["id = 700", "id < 700"], ids=["a block", "pages"])
def test_what_another_program_deleted_carelessly_is_vacuumed(database, statements, rows):
    with database.writing():
        database.rows("CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT)")
        for row in range(1000):
            database.rows("INSERT INTO people VALUES (?, ?)", row, f"name <{row:06}>")
    database.rows("PRAGMA secure_delete = OFF")
    deleted = {
        b"<%06d>" % it for it in database.column(f"DELETE FROM people WHERE {rows} RETURNING id")
    }
    database.erase_deleted()
    assert "VACUUM" in statements and not marks_in(database) & deleted


@pytest.mark.skipif(sys.platform == "win32", reason="its locks belong to a handle")
def test_erasing_keeps_the_locks_of_this_process(database):
    with closing(Database(database.path)) as second:
        second.erase_deleted()
    database.set_setting("kept", "in the log")
    # If it took itself for the last connection, it would delete the log on closing.
    script = """import sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.execute("SELECT * FROM settings").fetchall()
connection.close()"""
    subprocess.run([sys.executable, "-c", script, database.path], check=True)
    assert database.path.with_suffix(".db-wal").exists()
