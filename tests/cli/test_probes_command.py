"""`facetool search` with a video, a batch, and edits."""

import pytest

from tests.faces import FACES
from tests.groups.media import write_passers_by


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_passers_by(tmp_path_factory.mktemp("footage") / "door.mp4")


@pytest.fixture
def search(cli, enrolled):
    return lambda *arguments: cli("search", *arguments, "--workspace", enrolled.folder)


def test_a_video_of_several_people_lists_them(search, clip):
    done = search(clip)
    assert (done.code, done.out) == (1, "")
    assert "\n  track 2 from 0:00:02.000 to 0:00:03.750" in done.err and "--track N" in done.err


@pytest.mark.parametrize(
    ("choice", "subject", "faces"),
    [
        ("--at 0:01", "D-016", 1),
        ("--at 2.5 --face 2 --whole-track", "D-002", 8),
        ("--track 1", "D-016", 8),
    ],
)
def test_a_frame_or_a_track_is_searched(search, clip, choice, subject, faces):
    found = search(clip, *choice.split(), "--json").json
    assert (found["candidates"][0]["subject"], found["pooled_faces"]) == (subject, faces)
    assert found["probe"]["video"]["timestamp"] in found["probe"]["path"]


def test_several_files_are_each_a_search_and_a_bad_one_fails_alone(search, photos):
    good = photos["probe"], FACES / "probes/D-002.jpg"
    alone = search(good[0], "--json").json
    done = search(photos["blank"], *good, "--json")
    *searched, failed = done.json["searches"]
    assert done.code == 1 and "no face" in failed["error"] and "blank.png" in done.err
    own = next(it for it in searched if it["path"] == str(good[0]))
    assert own.items() >= (alone | {"search_number": 2}).items()
    done = search(*good)
    assert done.code == 0 and "1 search of 20" in done.out and "never an identification" in done.out


def test_edits_are_printed_and_recorded(search, photos):
    edits = "--mirror", "--gamma", "1.5", "--contrast", "1.1", "--brightness", "-5"
    assert "mirrored, gamma 1.5, contrast 1.1, brightness -5" in search(photos["probe"], *edits).out
    assert search(photos["probe"], *edits, "--json").json["probe"]["edit"]["brightness"] == -5


@pytest.mark.parametrize(
    "arguments",
    [
        "a.jpg --at 0",
        "a.mp4 --at soon",
        "a.mp4 --face 2",
        "a.mp4 --at 1 --track 1",
        "a.jpg b.jpg --with c.jpg",
        "a.jpg b.jpg --matcher all",
        "a.jpg --gamma 0",
    ],
)
def test_options_that_do_not_fit_are_wrong_usage(cli, tmp_path, arguments):
    done = cli("search", *arguments.split(), "--workspace", tmp_path / "new")
    assert done.code == 2 and not (tmp_path / "new").exists()
