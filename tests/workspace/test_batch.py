"""Many probes at once: each is its own search, and a bad file fails alone."""

import gc
import json
import shutil
import tracemalloc

import pytest
from PIL import Image

from facetool import Edit, FacetoolError, Job, Tags
from facetool.extraction import workers
from facetool.workspace.batch import Batch
from tests.faces import FACES
from tests.groups.media import portrait, write_video
from tests.intake.transactions import face, transaction


@pytest.fixture
def folder(tmp_path, photos):
    """By name, the probe that stands out comes last."""
    (folder := tmp_path / "probes").mkdir()
    for name in ("damaged", "pair"):
        shutil.copy(photos[name], folder)
    shutil.copy(FACES / "probes/D-001.jpg", folder / "faint.jpg")
    Image.fromarray(portrait("a", 2)).save(folder / "strong.png")
    (folder / "notes.txt").write_text("Seized on Monday")
    return folder


def names(batch):
    return [it.path.stem for it in batch.searches]


def logged(workspace):
    return len(workspace.audit.where("action = 'search'"))


def test_each_is_searched_as_it_is_alone_and_what_stands_out_comes_first(enrolled, folder):
    edit, tags = Edit(mirror=True), Tags("male")
    batch = enrolled.probes.search_all(folder, folder / "gone.jpg", tags=tags, edit=edit, top=4)
    assert names(batch) == ["strong", "faint", "damaged", "pair", "gone"] and logged(enrolled) == 2
    assert [it.stands_out for it in batch.searches[:2]] == [True, False]
    assert "2 faces" in batch.searches[3].error and len(batch.skipped) == 1
    assert batch.chance == "By chance, a stranger can stand out in 1 search of 20."
    many = Batch(batch.searches[:2] * 25, [])
    assert many.chance.endswith("of 20. On average, that is at most 3 of these 50 searches.")
    for search in batch.searches[:2]:
        alone = enrolled.search(enrolled.open_probe(search.path, edit=edit), tags, top=4)
        assert search.result.to_dict() == alone.to_dict() | {"search_number": 1}


def test_a_blind_cases_batch_gives_nothing_away(first, folder):
    first.cases.create("C-1", blind=True)
    batch = first.probes.search_all(folder, case="c-1")
    assert names(batch) == ["damaged", "faint", "pair", "strong"]
    assert batch.searches[1].row[1:] == batch.searches[3].row[1:]
    told = json.dumps(batch.to_dict()) + batch.summary
    assert not any(it in told for it in ("D-016", '"score"', '"stands_out": true', "stands out"))
    probes = first.cases.get("C-1").probes
    assert [(len(it.searches), it.unblindings) for it in probes] == [(1, [])] * 2
    assert first.cases.open_probe(probes[1]).original.data == (folder / "strong.png").read_bytes()


def test_a_transaction_is_one_probe_and_a_video_is_its_track(first, photos, tmp_path):
    image = photos["probe"].read_bytes()
    (booking := tmp_path / "booking.an2").write_bytes(transaction(face(image), face(image)))
    clips = write_video(tmp_path / "one.mp4", "b"), write_video(tmp_path / "two.mp4", "ab")
    first.cases.create("C-1")
    video, record, crowd = first.probes.search_all(*clips, booking, case="C-1").searches
    assert video.result.candidates[0].subject == "D-002" and video.case_probe.video
    stills = first.probes.open_stills(video)
    assert [it.photo.sha256 for it in stills] == [it.sha256 for it in video.result.photos]
    assert len(stills) > 1 and "2 tracks" in crowd.error
    assert record.result.tags == first.open_probe(booking).tags
    assert first.cases.open_probe(record.case_probe).original.data == image


def test_a_stopped_batch_keeps_what_was_recorded(enrolled, folder):
    job = Job(lambda *_: logged(enrolled) and job.cancel())
    batch = enrolled.probes.search_all(folder / "faint.jpg", folder / "strong.png", job=job)
    assert [it.error for it in batch.searches] == [None, "Cancelled."] and logged(enrolled) == 1


def test_what_would_fail_every_file_is_one_refusal(workspace, folder):
    with pytest.raises(FacetoolError, match="the gallery is empty"):
        workspace.probes.search_all(folder)
    with pytest.raises(FacetoolError, match="no case named"):
        workspace.probes.search_all(folder, case="C-9")


def test_a_large_batch_is_read_by_worker_processes(enrolled, folder, monkeypatch):
    here = [it.row for it in enrolled.probes.search_all(folder).searches]
    monkeypatch.setattr(workers, "_PARALLEL_FROM_FILES", 3)
    for reader in ("read_ahead.decode_photo", "read_ahead.open_probe", "faces.probe_template"):
        monkeypatch.setattr(f"facetool.search.{reader}", None)  # Only in this process.
    assert [it.row for it in enrolled.probes.search_all(folder).searches] == here


def test_a_batch_keeps_no_pixels_and_notices_a_changed_file(enrolled, photos, tmp_path):
    Image.open(photos["probe"]).resize((900, 1100)).save(large := tmp_path / "large.png")
    enrolled.probes.search_all(large)
    tracemalloc.start()
    batch = enrolled.probes.search_all(*[large] * 3, top=1)
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert batch.searched == 3 and held < large.stat().st_size
    assert enrolled.probes.open_stills(batch.searches[0])[0].photo.pixels.shape == (1100, 900, 3)
    shutil.copy(photos["pair"], large)
    with pytest.raises(FacetoolError, match="has changed"):
        enrolled.probes.open_stills(batch.searches[0])


def test_a_tiffs_page_with_a_face_is_the_probe_and_two_are_refused(first, photos, tmp_path):
    shown, blank = Image.open(photos["probe"]), Image.open(photos["blank"])
    blank.save(one := tmp_path / "one.tif", save_all=True, append_images=[shown])
    shown.save(two := tmp_path / "two.tif", save_all=True, append_images=[shown])
    first.cases.create("C-1")
    found, refused = first.probes.search_all(one, two, case="C-1").searches
    assert "more than one" in refused.error
    alone = first.open_probe(one)
    for again in (first.cases.open_probe(found.case_probe), *first.probes.open_stills(found)):
        assert again.original.data == alone.original.data
