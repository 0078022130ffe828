"""The promises on real photos: by the protocol in ../shared/tools/searches.py, and as reported."""

import itertools
import runpy
from contextlib import suppress
from dataclasses import replace

import pytest
from PIL import Image

from facetool import FacetoolError
from facetool.intake.manifest import read_manifest
from facetool.tags import NO_TAGS

FAMILIES = ["4sf", "dlib", "mobilefacenet"]


@pytest.fixture(params=FAMILIES)
def family(request, workspace):
    if request.param != "4sf":
        for source in (f"{request.param}_folder", "yunet_file"):
            workspace.models.add(request.getfixturevalue(source))
        workspace.models.prefer(request.param)
    return request.param


@pytest.fixture
def reported(shared):
    return lambda number: next((shared / "data/reported").glob(f"{number:02}-*"))


@pytest.fixture
def minority(shared, manifest_of, tmp_path):
    """The trial with 270 of its White subjects, and 150 strangers a race. Benchmarks run it all."""
    trial = shared / "data/trials/minority"
    gallery, probes = (read_manifest(trial / name) for name in ("gallery.csv", "probes.csv"))
    enrolled, kept, searched = {it.subject for it in gallery}, [], []
    for race in ("white", "black", "asian"):
        kept += [it for it in gallery if it.tags.race == race][:270]
        searched += [it for it in probes if it.tags.race == race and it.subject not in enrolled][
            :150
        ]
    searched += [it for it in probes if it.subject in {own.subject for own in kept}]
    for name, records in (("gallery.csv", kept), ("probes.csv", searched)):
        rows = [
            {"path": it.path, "subject": it.subject, "gender": it.tags.gender, "race": it.tags.race}
            for it in records
        ]
        manifest_of(rows, name)
    return tmp_path


def test_a_gallery_with_few_black_or_asian_subjects(
    workspace, family, shared, minority, monkeypatch
):
    # Few of these probes are poor, and learning for each condition would take most of the time.
    monkeypatch.setattr("facetool.models.from_gallery._PROBES_A_SUBJECT", 1)
    protocol = runpy.run_path(str(shared / "tools" / "searches.py"))["figures"]
    found = protocol(workspace.folder, minority, tagged=True)
    for cohort, figures in found.items():
        assert figures["fpir"] <= 0.07, cohort
        assert figures["understated"] <= 1.5, cohort
    assert found["everyone"]["hit"] >= {"4sf": 0.02, "dlib": 0.75, "mobilefacenet": 0.95}[family]


def test_a_pairs_rate_holds_for_studio_portraits_of_black_men_beside_a_news_gallery(
    workspace, family, shared
):
    workspace.enroll(*sorted((shared / "data/lfw/images").glob("*_01.jpg"))[:60], face="central")
    records = read_manifest(shared / "data/london/frontal.csv")
    men = [it for it in records if (it.tags.race, it.tags.gender) == ("black", "male")]
    probes = [(it.subject, workspace.open_probe(it.path)) for it in men]
    pairs = [(one, other) for (a, one), (b, other) in itertools.combinations(probes, 2) if a != b]
    rare = [workspace.verify(*pair).meaning.rate.value <= 0.01 for pair in pairs]
    assert sum(rare) <= 0.02 * len(pairs)


def test_a_covered_stranger_does_not_stand_out(workspace, family, reported):
    folder = reported(1)
    kinds = {"varied": "mouth covered", "same": "mouth covered", "shades": "eyes covered"}
    workspace.enroll(folder / "gallery.csv", *(folder / kind for kind in kinds))
    for kind, words in kinds.items():
        found = workspace.search(folder / f"probe_{kind}_011.jpg")
        assert words in found.probe.quality.warning
        assert {it.subject for it in found.candidates if it.stands_out} <= {"011"}


def test_poor_photos_of_strangers_are_not_grouped(workspace, family, reported):
    for folder in sorted(reported(2).iterdir()):
        found = workspace.groups.cluster(folder)
        assert (len(found.faces) >= 13, found.group_count) == (True, 0), folder.name


def test_a_covered_face_is_never_no_match(workspace, family, reported):
    workspace.enroll(reported(3) / "gallery.csv")
    counts = workspace.check_documents(reported(3) / "pairs.csv").counts
    assert counts["match"] + counts["refer"] == 20


@pytest.mark.parametrize("stretch", [1, 2])
def test_a_squeezed_video_keeps_its_people_apart(workspace, family, reported, stretch):
    """One person shows in each second."""
    faces = workspace.groups.cluster(reported(7) / "1080n.mp4", stretch=stretch).faces
    people = {(face.group, int(face.moment.seconds)) for face in faces if face.group}
    assert len(people) == len({group for group, _ in people}) == 3


def test_small_faces_of_a_tiny_minority_do_not_stand_out_under_dlib(
    workspace, dlib_folder, shared, tmp_path
):
    """As a centred cosine, the matcher for small faces raised a stranger for a third of them."""
    trial = shared / "data/trials/minority"
    enrolled = [replace(it, tags=NO_TAGS) for it in _of_race(trial / "gallery.csv", "black")[:3]]
    enrolled += [replace(it, tags=NO_TAGS) for it in _of_race(trial / "gallery.csv", "white")[:200]]
    workspace.models.add(dlib_folder)
    workspace.enroll(*enrolled, face="central")
    known, raised = {it.subject for it in enrolled}, []
    for record in [it for it in _of_race(trial / "probes.csv", "black") if it.subject not in known][
        :60
    ]:
        small = tmp_path / record.path.name
        Image.open(record.path).reduce(3).save(small, quality=60)
        with suppress(FacetoolError):
            raised.append(workspace.search(small, matcher="dlib/14px", face="central").stands_out)
    assert len(raised) >= 50 and sum(raised) <= 0.07 * len(raised)


def _of_race(manifest, race):
    return [it for it in read_manifest(manifest) if it.tags.race == race]
