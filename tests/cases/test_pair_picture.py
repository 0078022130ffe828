import json

import numpy as np
import pytest
import typst
from PIL import Image

from facetool.audit.events.opinion import Mark, Opinion
from facetool.cases.report.pictures import Pictures
from facetool.cli.main import run
from facetool.errors import FacetoolError
from facetool.wording import LEAD_NOTICE


@pytest.fixture
def drawn(monkeypatch):
    """What each picture was made from, since its text cannot be read back from its pixels."""
    contents, compile_ = [], typst.compile

    def spy(project, **options):
        if options.get("format") == "png":
            contents.append(project["content.json"].decode())
        return compile_(project, **options)

    monkeypatch.setattr(typst, "compile", spy)
    return contents


def yellow_on_each_half(path):
    red, green, blue = np.asarray(Image.open(path).convert("RGB")).transpose(2, 0, 1)
    return [int(it.sum()) for it in np.array_split((red > 240) & (green > 200) & (blue < 20), 2, 1)]


def test_a_one_sided_mark_is_drawn_on_its_side_and_survives_the_record(
    first, start_case, tmp_path, drawn
):
    candidate = start_case(first).probe.candidates[0]
    mark = Mark(None, (150, 250), candidate.photos[0].sha256, "mole #lorem(9) \u202e*")
    first.cases.save_draft("C-1", candidate.key, Opinion(-1, marks=(mark,), note="One\nTwo"))
    left, right = yellow_on_each_half(
        first.exports.picture("C-1", candidate.key, tmp_path / "a.png")
    )
    assert left == 0 and right > 300
    assert all(
        it in drawn[0] for it in (LEAD_NOTICE, "D-016", "Draft, not", "(candidate only) mole")
    )
    first.cases.commit("C-1")
    first.exports.picture("C-1", candidate.key, tmp_path / "a.png")
    assert "Draft" not in drawn[1] and "Some support for different people" in drawn[1]
    case = first.cases.get("C-1")
    assert case.candidate(candidate.key)[1].own_decision.opinion.marks == (mark,)
    assert [it.event.kind for it in case.entries if it.action == "export"] == ["picture"] * 2
    assert first.verify_audit().problem is None


def test_a_mark_needs_a_point():
    with pytest.raises(FacetoolError, match="needs a point"):
        Opinion(marks=(Mark(None, None, "0" * 64),))


def test_a_far_mark_on_one_side_leaves_the_two_at_one_scale(first, start_case):
    photo = start_case(first).probe.photo
    eyes = [Mark(eye, eye, photo.sha256) for eye in photo.eyes]
    marks = list(enumerate([*eyes, Mark((1900, 1900), None, photo.sha256)]))
    pictures = Pictures(lambda _: np.zeros((2000, 2000, 3), np.uint8))
    left, right = (it["marks"] for it in pictures.pair([photo, photo], ["", ""], marks))
    assert left[:2] == right and max(left[2]["x"], left[2]["y"]) < 1


def test_a_blind_examiners_picture_has_no_name_and_no_other_opinion(
    first, second, start_case, decide_all, tmp_path, drawn
):
    start_case(first, blind=True)
    decide_all(first, note="Ears differ")
    key, out = first.cases.get("C-1").probes[0].candidates[0].key, tmp_path / "pair.png"
    with pytest.raises(FacetoolError, match="shows no candidate"):
        second.exports.picture("C-1", key, out)
    second.cases.note_features("C-1", 1, "Smile")
    second.exports.picture("C-1", key, out)
    assert f"Candidate {key}" in drawn[0]
    assert not any(it in drawn[0] for it in ("D-0", "Ears", "First examiner", "support"))


def test_a_refused_picture_leaves_no_file_and_no_entry(first, start_case, tmp_path):
    candidate = start_case(first).probe.candidates[0]
    before = first.audit.head()
    (first.gallery.originals / candidate.photos[0].original).unlink()
    for name, photo, words in (
        ("a.jpg", 0, r"\.png"),
        ("a.png", 7, "no such"),
        ("a.png", 0, "missing"),
    ):
        with pytest.raises(FacetoolError, match=words):
            first.exports.picture("C-1", candidate.key, tmp_path / name, photo)
    assert first.audit.head() == before and not list(tmp_path.glob("a.*"))
    assert first.cases.thumbnail(candidate.photos[0], 56) is None


def test_the_command_writes_the_picture(first, start_case, tmp_path, capsys):
    key, out = start_case(first).probe.candidates[0].key, tmp_path / "pair.png"
    words = ["case", "picture", "C-1", key.lower(), "--out", out, "--photo", 1, "--json"]
    with pytest.raises(SystemExit) as stop:
        run([*map(str, words), "--workspace", str(first.folder)])
    assert stop.value.code == 0 and json.loads(capsys.readouterr().out) == {"out": str(out)}
    assert Image.open(out).format == "PNG"
