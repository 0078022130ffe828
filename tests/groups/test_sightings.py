import hashlib

import numpy as np
import pytest

from facetool.errors import CancelledError, FileError
from facetool.extraction import workers
from facetool.groups.sightings import frame_photo, read_sightings
from facetool.imaging.edit import NO_EDIT
from facetool.intake.record import Record
from facetool.job import Job
from tests.faces import FACES
from tests.intake.videos import portrait, scene, write_video


@pytest.fixture
def pipeline(workspace):
    return workspace.models.pipeline("4sf")


def read(pipeline, *paths, choice=None, job=None):
    records = [it if isinstance(it, Record) else Record(it, "") for it in paths]
    return list(read_sightings(pipeline, records, choice, job or Job(), NO_EDIT))


def spans(found):
    return sorted({(s.track.number, s.track.start, s.track.end) for s in found.faces})


def test_every_file_gets_its_own_result_in_order(pipeline, photos, tmp_path):
    empty = write_video(tmp_path / "nobody.mp4", [scene()] * 2)
    clip = write_video(tmp_path / "clip.mkv", [scene((portrait(1), 20))] * 4)
    (broken := tmp_path / "broken.mp4").write_bytes(empty.read_bytes()[:200])
    row = Record(tmp_path / "row.jpg", "", problem="its row is short")
    paths = [broken, photos["pair"], clip, row, photos["blank"], empty, photos["damaged"], broken]
    found = read(pipeline, *paths)
    assert [str(it.path) for it in found] == [str(getattr(p, "path", p)) for p in paths]
    expected = [
        "damaged",
        2,
        1,
        "row is short",
        "no face",
        "no face",
        "damaged",
        "damaged",
    ]
    for result, outcome in zip(found, expected, strict=True):
        if isinstance(outcome, str):
            assert outcome in result.problem and not result.faces
        else:
            assert len(result.faces) == outcome
            assert result.sha256 == hashlib.sha256(result.path.read_bytes()).hexdigest()


def test_a_choice_takes_one_face_as_enrolment_would(pipeline, photos):
    (every,), (second,) = (read(pipeline, photos["pair"], choice=c) for c in (None, 2))
    ((_, enrolled),) = pipeline.read_records([Record(photos["pair"], "a")], 2, Job())
    assert [s.template.tolist() for s in second.faces] == [enrolled.template.tolist()]
    assert np.array_equal(every.faces[1].template, enrolled.template)


def test_two_people_are_followed_and_a_frame_comes_back_exactly(pipeline, tmp_path):
    frames = [scene((portrait(1), 10 + 3 * n), (portrait(3), 290 - n)) for n in range(16)]
    (found,) = read(pipeline, write_video(tmp_path / "a.mp4", frames))
    assert spans(found) == [(1, 0, 1.75), (2, 0, 1.75)]
    assert 4 <= len(found.faces) <= 6
    for sighting in found.faces:
        assert (sighting.face.centre[0] > 240) == (sighting.track.number == 2)
        pixels = frame_photo(found.path, sighting.moment, Job()).pixels
        assert np.abs(pixels.astype(int) - frames[sighting.moment.number]).mean() < 2
        assert np.array_equal(pipeline.extractor.template(pixels, sighting.face), sighting.template)
    write_video(found.path, frames[:1])
    with pytest.raises(FileError, match="no frame at"):
        frame_photo(found.path, found.faces[-1].moment, Job())


def test_no_track_crosses_a_cut_to_someone_in_the_same_place(pipeline, tmp_path):
    frames = [scene((portrait(number), 100)) for number in range(1, 13) for _ in range(4)]
    (found,) = read(pipeline, write_video(tmp_path / "a.mp4", frames))
    assert spans(found) == [(n + 1, n / 2, n / 2 + 0.25) for n in range(12)]


def test_no_track_runs_through_a_dissolve(pipeline, tmp_path):
    one, other = (scene((portrait(number), 100)).astype(float) for number in (1, 3))
    frames = [(one + share * (other - one)).astype("u1") for share in np.linspace(0, 1, 25)]
    (found,) = read(pipeline, write_video(tmp_path / "a.mp4", frames))
    assert len(spans(found)) > 1


def test_a_track_outlasts_a_blink_but_not_an_absence(pipeline, tmp_path):
    seen, unseen = [scene((portrait(1), 100))] * 2, [scene()] * 2
    frames = seen + unseen + seen + unseen * 5 + seen
    (found,) = read(pipeline, write_video(tmp_path / "a.mp4", frames))
    assert spans(found) == [(1, 0, 0.5), (2, 2, 2)]


def test_the_sharpest_frames_are_kept(pipeline, tmp_path):
    sharp = portrait(1)
    soft = sharp.resize((sharp.width // 3, sharp.height // 3)).resize(sharp.size)
    frames = [scene((sharp if n in (2, 3) else soft, 100)) for n in range(6)]
    (found,) = read(pipeline, write_video(tmp_path / "a.mp4", frames))
    assert 2 in [sighting.moment.number for sighting in found.faces]


def test_a_video_damaged_part_way_keeps_its_faces_and_says_so(pipeline, tmp_path):
    path = write_video(tmp_path / "a.mkv", [scene((portrait(1), 100))] * 24)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    (found,) = read(pipeline, path)
    assert found.faces
    assert "cut short" in found.problem


def test_cancelling_is_felt_within_a_video(pipeline, tmp_path):
    path, stages = write_video(tmp_path / "a.mp4", [scene()] * 24), []
    job = Job(lambda stage, *_: stages.append(stage) or (len(stages) == 3 and job.cancel()))
    with pytest.raises(CancelledError):
        read(pipeline, path, job=job)
    assert len(stages) == 3


def test_workers_give_what_this_process_does(pipeline, tmp_path, monkeypatch):
    clip = write_video(tmp_path / "a.mp4", [scene((portrait(1), 100))] * 8)
    paths = clip, FACES / "gallery/D-002.jpg", clip
    here = read(pipeline, *paths)
    monkeypatch.setattr(workers, "_PARALLEL_FROM_FILES", 2)
    for one, other in zip(here, read(pipeline, *paths), strict=True):
        assert [(s.moment, s.track) for s in one.faces] == [
            (s.moment, s.track) for s in other.faces
        ]
