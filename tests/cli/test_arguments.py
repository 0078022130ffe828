"""Arguments arrive as they were typed, though Typer would expand them on Windows."""

import json
import shutil
import sys

import pytest

from facetool.cli.main import run
from tests.faces import FACES


@pytest.fixture
def typed(tmp_path, monkeypatch, capsys):
    for number, name in enumerate(("IMG[1].jpg", "IMG1.jpg", "IMG[1] b.jpg"), 1):
        shutil.copy(FACES / f"gallery/D-00{number}.jpg", tmp_path / name)
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["facetool", "--workspace", "w", *arguments, "--json"])
        with pytest.raises(SystemExit):
            run()
        return json.loads(capsys.readouterr().out)

    return call


def subjects(typed):
    return sorted(it["subject"] for it in typed("gallery", "list")["subjects"])


def test_brackets_and_variables_are_plain_text(typed):
    typed("--examiner", name := "~ 100%% %PATH% $PATH", "enroll", "IMG[1].jpg")
    assert subjects(typed) == ["IMG[1]"]
    assert {it["examiner"] for it in typed("audit", "list")["entries"]} == {name}


@pytest.mark.skipif(sys.platform != "win32", reason="other systems' shells expand wildcards")
def test_a_star_in_a_list_of_files_is_expanded(typed):
    typed("enroll", "IMG[1]*.jpg")
    assert subjects(typed) == ["IMG[1]", "IMG[1] b"]
