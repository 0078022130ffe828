import re
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest

from facetool import Job, Tags
from facetool.errors import CancelledError
from tests.faces import FACES


@pytest.fixture
def small(workspace, manifest_of, demo_rows):
    workspace.enroll(manifest_of(demo_rows("gallery")[:60]))
    return workspace


def test_a_deep_family_works_at_once_with_the_embedded_detector(small, dlib_folder, photos):
    small.models.add(dlib_folder)
    result = small.search(photos["probe"], Tags("male"))
    assert (result.matcher.name, result.candidates[0].subject) == ("dlib", "D-016")
    assert "There is no dlib matcher for male: it takes 40 such subjects" in result.reason
    assert "in this gallery" in result.candidates[0].meaning.population
    assert {"dlib", "4sf", "4sf/male"} <= small.rank_changes(result).ranks.keys()


def test_an_arcface_model_finds_the_mate_and_raises_no_stranger(enrolled, mobilefacenet_folder):
    enrolled.models.add(mobilefacenet_folder)
    found = enrolled.search(FACES / "gallery/D-016.jpg", matcher="mobilefacenet")
    assert (found.candidates[0].subject, found.standing_out) == ("D-016", 1)
    for path in FACES.glob("probes/X-*.jpg"):
        assert not enrolled.search(path, matcher="mobilefacenet").stands_out


def test_with_no_gallery_it_gives_dlibs_own_distance_and_no_rate(workspace, dlib_folder, photos):
    workspace.models.add(dlib_folder)
    sides = [workspace.open_probe(path) for path in (photos["probe"], FACES / "gallery/D-016.jpg")]
    embed = workspace.models.pipeline().extractor.embed
    one, other = (embed(side.photo.pixels, side.face) for side in sides)
    result = workspace.verify(*sides).to_dict()
    assert result["score"] == pytest.approx(-np.linalg.norm(one - other), abs=0.005)
    assert result["fmr"] is None


def test_a_gallery_that_was_too_small_gives_a_reference_set_once_it_has_grown(
    workspace, dlib_folder, manifest_of, demo_rows, photos
):
    workspace.models.add(dlib_folder)
    workspace.enroll(manifest_of(demo_rows("gallery")[15:20]))
    before = workspace.search(photos["probe"])
    workspace.enroll(manifest_of(demo_rows("gallery")[:70]))
    after = workspace.search(photos["probe"])
    assert [it.matcher.scorer.is_normalised for it in (before, after)] == [False, True]
    assert after.matcher.version != before.matcher.version
    assert "a new score scale" in " ".join(after.notes)


def test_enrolment_never_shifts_a_versions_scores(
    workspace, dlib_folder, manifest_of, demo_rows, photos
):
    workspace.models.add(dlib_folder)
    workspace.enroll(manifest_of(demo_rows("gallery")[15:115]))
    before = workspace.search(photos["probe"])
    workspace.enroll(FACES / "gallery.csv")
    after = workspace.search(photos["probe"])
    assert after.candidates[0].score == pytest.approx(before.candidates[0].score, abs=1e-5)
    assert after.matcher.version == before.matcher.version
    assert workspace.refresh()[0].version != before.matcher.version


def test_adding_a_family_resumes_where_it_stopped(small, dlib_folder, photos):
    small.models.add(dlib_folder)
    job = Job(lambda _, done, __: done == 24 and job.cancel())
    with pytest.raises(CancelledError):
        small.search(photos["probe"], job=job)
    totals = set()
    result = small.search(
        photos["probe"], job=Job(lambda stage, _, total: totals.add((stage, total)))
    )
    assert ("Adding dlib to the gallery", 35) in totals
    assert (result.gallery_photos, len(result.history)) == (60, 1)


def test_a_new_detector_makes_old_templates_stale(small, yunet_file, photos):
    before = small.search(photos["probe"])
    small.models.add(yunet_file)
    after = small.search(photos["probe"])
    assert after.templates_key != before.templates_key
    assert (after.gallery_photos, after.candidates[0].subject) == (60, "D-016")


def test_a_linked_photo_that_is_away_is_reported_and_searched_once_back(small, tmp_path, photos):
    source = shutil.copy(FACES / "probes/X-001.jpg", tmp_path / "linked.jpg")
    small.enroll(source, link=True)
    source.rename(tmp_path / "away")
    result = small.search(photos["probe"], matcher="lbp")
    assert (result.gallery_photos, "linked.jpg" in result.notes[0]) == (60, True)
    (tmp_path / "away").rename(source)
    assert small.search(photos["probe"], matcher="lbp").gallery_photos == 61


def test_the_user_can_prefer_a_family(workspace, dlib_folder):
    workspace.models.add(dlib_folder)
    workspace.models.prefer("4SF")
    assert workspace.models.preferred_family() == "4sf"
    workspace.models.prefer("auto")
    assert workspace.models.preferred_family() == "dlib"


def test_enrolment_and_search_open_no_network_connection(
    tmp_path, dlib_folder, yunet_file, photos, unavailable
):
    """Traces the system calls of the real command and its workers, native libraries included."""
    if not shutil.which("strace"):
        unavailable("needs strace")

    def network_calls(*arguments):
        trace = tmp_path / "trace"
        command = [
            "strace",
            "-f",
            "--seccomp-bpf",
            "-qq",
            "-e",
            "trace=%network",
            "-o",
            trace,
            sys.executable,
            *arguments,
        ]
        subprocess.run(command, check=True, capture_output=True)
        return [
            line
            for line in trace.read_text().splitlines()
            if re.search(r"(connect|send\w+)\(.*AF_INET", line)
        ]

    with socket.create_server(("127.0.0.1", 0)) as server:
        assert network_calls(
            "-c", f"import socket; socket.create_connection({server.getsockname()})"
        )
    on_processes = (
        "from facetool.extraction import workers; workers._PARALLEL_FROM_FILES = 2;"
        "from facetool.cli.main import run; run()"
    )
    facetool = ("-c", on_processes, "--workspace", tmp_path / "offline")
    for arguments in (
        ("models", "add", dlib_folder),
        ("models", "add", yunet_file),
        ("enroll", FACES / "gallery.csv"),
        ("search", photos["probe"]),
    ):
        assert network_calls(*facetool, *arguments) == []
