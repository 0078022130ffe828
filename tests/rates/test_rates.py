"""What a search and a comparison say of chance, through the API."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from facetool import Tags
from facetool.imaging.quality import Quality
from tests.faces import FACES

MATE = FACES / "gallery/D-016.jpg"


@pytest.fixture
def retouched(tmp_path):
    def write(degrees):
        Image.open(MATE).rotate(degrees, Image.BICUBIC).save(path := tmp_path / f"{degrees}.png")
        return path

    return write


@pytest.fixture
def in_sunglasses(enrolled, tmp_path):
    def write(source):
        image, face = Image.open(source).convert("RGB"), enrolled.open_probe(source).face
        half = np.array([0.42, 0.3]) * face.eye_distance
        for eye in face.eyes:
            ImageDraw.Draw(image).ellipse([*(eye - half), *(eye + half)], (18, 18, 22))
        image.save(path := tmp_path / f"covered-{source.stem}.png")
        return path

    return write


def test_every_figure_of_a_list_is_of_this_probe_against_this_gallery(enrolled, photos):
    found = enrolled.search(photos["probe"], top=160).to_dict()
    assert found["chance_without_mate"] == found["candidates"][0]["fpir"]
    for listed in found["candidates"]:
        assert listed["fmr"] * 160 == pytest.approx(listed["expected_unrelated"])
        assert listed["rank"] - 1 <= listed["expected_unrelated"] <= listed["rank"]
        assert listed["fmr_population"] == "the 160 subjects in this gallery"


def test_neither_tags_nor_the_lists_length_change_a_rate(enrolled, retouched):
    probe = retouched(1)
    queries = [(Tags(), 1), (Tags("female", "asian", 70), 20), (Tags("male"), 160)]
    tops = [enrolled.search(probe, tags, matcher="4sf", top=n).candidates[0] for tags, n in queries]
    assert len({(it.rate, it.fpir, it.stands_out) for it in tops}) == 1
    assert tops[0].stands_out


def test_a_persons_several_records_are_all_marked(enrolled, retouched):
    enrolled.enroll(retouched(-1), retouched(2))
    found = enrolled.search(retouched(1))
    assert {it.subject for it in found.candidates if it.stands_out} == {"D-016", "-1", "2"}
    assert found.verdict == "The top 3 candidates stand out together"
    assert "one person under several IDs" in found.explanation
    assert enrolled.search(retouched(1), top=1).standing_out == 3


@pytest.mark.parametrize(("subjects", "is_rated"), [(1, False), (11, False), (12, True)])
def test_a_gallery_too_small_to_rate_by_gives_no_number_and_the_step(
    workspace, manifest_of, demo_rows, subjects, is_rated
):
    workspace.enroll(manifest_of(demo_rows("gallery")[15 : 15 + subjects]))
    found, pair = workspace.search(MATE), workspace.verify(MATE, FACES / "gallery/D-002.jpg")
    assert not found.stands_out
    for meaning in (found.candidates[0].meaning, pair.meaning):
        assert (meaning.to_record(0).fmr is not None) == is_rated
        assert ("enrol 12 or more" in meaning.describe_rate()) != is_rated


def test_a_matcher_that_has_not_read_the_gallery_names_the_step_that_gives_a_rate(enrolled):
    pair = (MATE, FACES / "gallery/D-002.jpg")
    assert "models refresh lbp" in enrolled.verify(*pair, matcher="lbp").meaning.describe_rate()
    enrolled.refresh("lbp")
    assert enrolled.verify(*pair, matcher="lbp").meaning.rate


def test_with_no_gallery_a_pair_has_a_score_and_nothing_else(workspace):
    found = workspace.verify(FACES / "gallery/D-002.jpg", FACES / "gallery/D-003.jpg").to_dict()
    assert found["score"] > 3.09  # Among news photos, that would be 1 in 1,000.
    assert (found["fmr"], found["likelihood_ratio"]) == (None, None)
    assert "enrol 12 or more" in found["why_unrated"]


def test_a_pair_is_rated_against_a_sample_of_a_large_gallery(enrolled, photos, monkeypatch):
    for module in ("gallery.templates", "search.preparation", "search.one_to_one"):
        monkeypatch.setattr(f"facetool.{module}.SAMPLE_PHOTOS", 50)
    pair, found = enrolled.verify(photos["probe"], MATE), enrolled.search(photos["probe"])
    assert "the 50 subjects" in pair.meaning.population
    assert "the 160 subjects" in found.candidates[0].meaning.population
    assert pair.rates_version != found.rates_version
    enrolled.enroll(*sorted(FACES.glob("train/*_2.jpg"))[:10])
    assert enrolled.verify(photos["probe"], MATE).rates_version != pair.rates_version


def test_the_curve_agrees_with_the_rates_where_subjects_have_several_photos(
    workspace, manifest_of, demo_rows, photos
):
    workspace.enroll(manifest_of(demo_rows("train")[:90]))
    found = workspace.search(photos["probe"], top=30)
    scores, density = np.array([found.curves[0].scores, found.curves[0].density])
    width = np.diff(scores).mean()
    for it in found.candidates:
        # The bins on either side of the score's own.
        least, most = (
            density[scores > it.score + side * width].sum() * width for side in (0.5, -0.5)
        )
        assert least - 0.01 <= it.rate.value <= most + 1 / 30 + 0.01


@pytest.mark.parametrize(("points", "shift"), [([2], (0.7, 0)), ([3, 4], (0, 0.5))])
def test_a_head_turned_far_has_a_rate_but_no_likelihood_ratio(
    workspace, manifest_of, demo_rows, photos, monkeypatch, points, shift
):
    """By a nose far off the midline, or by eyes that are close for the face's length."""
    monkeypatch.setattr(Quality, "flaws", {})  # Moved points would pass for other flaws.
    workspace.enroll(manifest_of(demo_rows("train")[:90]))
    frontal = workspace.open_probe(MATE)
    moved = frontal.face.points.copy()
    moved[points] += np.array(shift) * frontal.face.eye_distance
    turned = replace(frontal, face=replace(frontal.face, points=moved))
    other = photos["probe"]
    assert workspace.verify(frontal, other).meaning.ratio
    assert workspace.search(frontal).candidates[0].meaning.ratio
    found = workspace.search(turned)
    pairs = [workspace.verify(turned, other), workspace.verify(other, turned)]
    for meaning in (found.candidates[0].meaning, *(it.meaning for it in pairs)):
        assert meaning.rate and meaning.ratio is None
    assert len(found.curves) == 1


def test_two_families_with_one_kind_of_template_share_it(workspace):
    workspace.enroll(*sorted(FACES.glob("gallery/D-01*.jpg")))
    for name in ("lbp", "4sf-paper"):
        assert workspace.search(MATE, matcher=name).candidates[0].subject == "D-016"
    assert workspace.check().is_sound


def test_two_covered_faces_have_no_rate_and_never_stand_out(enrolled, in_sunglasses):
    """Even the very same photo, which would otherwise stand out."""
    covered = in_sunglasses(FACES / "probes/X-001.jpg")
    assert "eyes covered" in enrolled.enroll(covered).flagged[0].reason
    found = enrolled.search(covered)
    top, second = found.to_dict()["candidates"][:2]
    assert (top["subject"], top["poor"], top["fmr"]) == (covered.stem, "eyes covered", None)
    assert not (found.stands_out or top["stands_out"]) and second["fmr"]
    assert "covered or degraded" in found.explanation and "no rate: rank 1." in found.notes[-1]
    assert enrolled.verify(covered, in_sunglasses(MATE)).meaning.rate is None
    assert enrolled.check_document(covered, MATE).outcome == "refer"


def test_a_gallery_of_one_photo_under_every_id_raises_nobody(workspace, manifest_of, photos):
    workspace.enroll(manifest_of([{"path": MATE, "subject": n} for n in range(30)]))
    for probe in (MATE, photos["probe"]):
        found = workspace.search(probe)
        assert not found.stands_out
        curves = [*found.curves, *workspace.verify(probe, MATE).curves]
        assert all(np.isfinite(curve.density).all() for curve in curves)
