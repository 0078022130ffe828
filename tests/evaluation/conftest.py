import csv
import json
import runpy

import pytest

from facetool.cli.main import run
from tests.faces import FACES


@pytest.fixture
def command(tmp_path, capsys):
    """Runs facetool in a fresh workspace; gives the exit code, its JSON or text, and stderr."""

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            run([*map(str, arguments), "--workspace", str(tmp_path / "workspace")])
        out, err = capsys.readouterr()
        return stop.value.code, json.loads(out) if out.startswith("{") else out, err

    return call


@pytest.fixture(scope="session")
def protocol(shared):
    """The independent accuracy protocol's functions."""
    return runpy.run_path(str(shared / "tools" / "score.py"))


@pytest.fixture
def demo_rows():
    with (FACES / "train.csv").open(newline="") as file:
        return [row | {"path": str(FACES / row["path"])} for row in csv.DictReader(file)]


@pytest.fixture
def write_table(tmp_path):
    def write(rows, name="photos.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return tmp_path / name

    return write
