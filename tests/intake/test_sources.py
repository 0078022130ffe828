import os
import shutil
import sys
import tracemalloc
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetool import FacetoolError, Job, Tags
from facetool.errors import CancelledError
from facetool.imaging.decode import IMAGE_EXTENSIONS, looks_like_image
from facetool.intake import folder
from facetool.intake.record import Failure, Record
from facetool.intake.sources import gather
from facetool.intake.spool import Failures, Records
from tests.faces import FACES


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listed(*sources, **options):
    intake = gather(sources, IMAGE_EXTENSIONS, looks_like_image=looks_like_image, **options)
    found = [(record.subject, record.path.name) for record in intake.records]
    return found, {Path(it.path).name: it.reason for it in intake.skipped}


def test_a_folder_has_a_subject_for_each_subfolder_and_each_loose_photo(tmp_path):
    make(tmp_path, "ann/1.JPG", "ann/old/2.png", "bo.jpg", "ann/._1.JPG", "Thumbs.db", "list.csv")
    make(tmp_path, "__MACOSX/bo.jpg")
    found, skipped = listed(tmp_path)
    assert found == [("ann", "1.JPG"), ("ann", "2.png"), ("bo", "bo.jpg")]
    assert set(skipped) == {"Thumbs.db", "._1.JPG", "list.csv", "__MACOSX"}
    assert "manifest" in skipped["list.csv"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_photo_is_known_by_its_content_whatever_its_extension(tmp_path):
    for name in ("bare", "wrong.dat", "table.txt"):
        shutil.copy(FACES / "gallery/D-001.jpg", tmp_path / name)
    os.mkfifo(tmp_path / "pipe")
    found, skipped = listed(tmp_path)
    assert ([subject for subject, _ in found], list(skipped)) == (
        ["bare", "table", "wrong"],
        ["pipe"],
    )
    assert listed(tmp_path / "table.txt")[0] == [("table", "table.txt")]


@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
def test_links_never_loop_or_give_one_subject_the_photos_of_another(tmp_path):
    make(tmp_path, "in/ann/1.jpg", "in/bob/2.jpg", "elsewhere/3.jpg", "private/4.jpg")
    links = {
        "in/ann/root": "in",
        "in/ann/above": ".",
        "in/ann/see-also": "in/bob",
        "in/ann/itself": "in/ann/itself",
        "in/ann/gone": "nowhere",
        "in/cy": "elsewhere",
        "elsewhere/again": "elsewhere",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    found, skipped = listed(tmp_path / "in")
    assert found == [("ann", "1.jpg"), ("bob", "2.jpg"), ("cy", "3.jpg")]
    assert set(skipped) == {"root", "above", "see-also", "itself", "gone", "again"}


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_name_in_any_script_is_one_subject_in_either_spelling(tmp_path, form):
    names = ["José Ñúñez", "김민준", "أحمد آل"]
    make(tmp_path, *(unicodedata.normalize(form, f"{name}/{name}.jpg") for name in names))
    assert {subject for subject, _ in listed(tmp_path)[0]} == set(names)


@pytest.mark.skipif(sys.platform != "linux", reason="only there may a name be any bytes")
def test_names_that_are_not_text_stay_apart(tmp_path):
    make(tmp_path, os.fsdecode(b"caf\xe9.jpg"), os.fsdecode(b"caf\xe8.jpg"))
    records = gather([tmp_path], IMAGE_EXTENSIONS).records
    assert [(it.subject, it.path.exists()) for it in records] == [
        (r"caf\xe8", True),
        (r"caf\xe9", True),
    ]


def test_a_folder_past_the_depth_limit_fails_alone(tmp_path):
    make(tmp_path, "a/" * (folder.MAX_DEPTH + 1) + "deep.jpg", "b.jpg")
    deep, loose = gather([tmp_path], IMAGE_EXTENSIONS).records
    assert "deeper than the limit" in deep.problem
    assert (loose.subject, loose.problem) == ("b", None)


def test_a_folder_sorted_on_disk_keeps_the_same_order(tmp_path, monkeypatch):
    names = [f"{n * 7919 % 23}{'é' * (n % 2)}.jpg" for n in range(23)]
    make(tmp_path, *names)
    monkeypatch.setattr(folder, "_NAMES_IN_MEMORY", 5)
    assert [name for _, name in listed(tmp_path)[0]] == sorted(names)


def test_a_collection_has_no_namesakes(tmp_path):
    make(tmp_path, "a/front.jpg", "b/front.jpg", "b/side.jpg")
    sources = [tmp_path / "a", tmp_path / "b"]
    problems = lambda **how: [  # noqa: E731
        bool(it.problem) for it in gather(sources, IMAGE_EXTENSIONS, **how).records
    ]
    assert (problems(), problems(names_subjects=False)) == ([True, True, False], [False] * 3)


def test_an_empty_folder_is_refused_and_listing_can_be_cancelled(tmp_path):
    make(tmp_path, "Thumbs.db")
    with pytest.raises(FacetoolError, match="holds no photos"):
        listed(tmp_path)
    job = Job()
    job.cancel()
    with pytest.raises(CancelledError):
        listed(FACES / "gallery", job=job)


def test_memory_does_not_grow_with_the_number_of_files(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_NAMES_IN_MEMORY", 100)

    def peak(count):
        make(tmp_path / str(count), *(f"{dot}{n}.jpg" for n in range(count) for dot in ("", "._")))
        # Now and then Python rebuilds its table of interned names, which takes megabytes.
        return min(peak_of_one_reading(count) for _ in range(2))

    def peak_of_one_reading(count):
        tracemalloc.start()
        intake = gather([tmp_path / str(count)], IMAGE_EXTENSIONS)
        assert sum(1 for _ in intake.records) == len(intake.skipped) == count
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(2000) < peak(200) + 200_000  # A list of them would add 2 MB.


_POINTS = st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2)
_RECORDS = st.builds(
    Record,
    st.text(st.characters(), min_size=1).map(Path),
    st.text(),
    tags=st.builds(Tags, st.sampled_from(["", "F"]), st.just("Māori"), st.integers(0, 120)),
    eyes=st.none() | st.tuples(_POINTS, _POINTS),
    data=st.none() | st.binary(),
    notes=st.lists(st.text(), max_size=2).map(tuple),
)


@settings(max_examples=30)
@given(st.lists(_RECORDS, max_size=3), st.integers(1, 12), st.slices(20))
def test_a_spool_reads_as_the_list_that_it_was_given(some, repeats, part):
    records = some * repeats
    spool = Records(records)
    assert (list(spool), len(spool), spool[part]) == (records, len(records), records[part])
    assert spool != [*records, None]
    assert [it.record for it in Failures(Failure("", "", it) for it in some)] == some
