import re

import pytest
from pypdf import PdfReader

from facetool import Tags
from facetool.demo.building import open_demo
from facetool.demo.tour import CLIMBS, FALLS, NO_MATE, STANDS_OUT, what_to_notice
from facetool.demo.worked_case import CASE_NAME
from facetool.errors import CancelledError
from facetool.job import Job
from facetool.shipped import DEMO, RESOURCES


@pytest.fixture(scope="module")
def demo():
    built = open_demo()
    yield built
    built.workspace.close()


def search(demo, title, **options):
    """The result, its sentence, and the mate's rank in a list of the whole gallery."""
    example = next(it for it in demo.examples if it.title == title)
    result = demo.workspace.search(example.path, example.tags, **options)
    sentence = what_to_notice(example.mate, result, demo.workspace.rank_changes(result))
    whole = demo.workspace.search(example.path, example.tags, **options | {"top": 96})
    rank = next((it.rank for it in whole.candidates if it.subject == example.mate), None)
    return result, sentence, rank


def test_it_opens_on_a_true_match_that_stands_out_alone(demo):
    result, sentence, rank = search(demo, STANDS_OUT)
    assert demo.examples[0].title == STANDS_OUT
    assert (rank, result.standing_out) == (1, 1)
    assert "rank 1 of 96 and stands out" in sentence


@pytest.mark.parametrize(("title", "sign"), [(CLIMBS, 1), (FALLS, -1)])
def test_a_mate_moves_many_places_as_its_title_and_sentence_say(demo, title, sign):
    result, sentence, after = search(demo, title)
    *_, before = search(demo, title, matcher="4sf")
    assert sign * (before - after) >= 5, "run `python -m tools.demo_picks`"
    assert f"{title.lower()} from rank {before} with the balanced matcher to {after} " in sentence
    assert result.matcher.name in sentence


def test_the_sentence_follows_the_search_and_not_the_title(demo):
    assert "climbs" not in search(demo, CLIMBS, matcher="4sf")[1]
    assert "made for" in search(demo, CLIMBS)[1]
    assert "made for" not in search(demo, CLIMBS, matcher="4sf/female")[1]
    assert "no matcher's list" in search(demo, FALLS, top=1)[1]
    result = search(demo, STANDS_OUT)[0]
    assert "false alarm" in what_to_notice(None, result, demo.workspace.rank_changes(result))


def test_nobody_stands_out_for_the_person_who_is_not_enrolled(demo):
    result, sentence, rank = search(demo, NO_MATE)
    assert rank is None and not result.stands_out and "not in the gallery" in sentence


def test_the_case_has_reviewed_leads_that_are_the_true_matches(demo, tmp_path):
    probes = demo.workspace.cases.get(CASE_NAME).probes
    assert [it.is_examination for it in probes] == [True, False]
    decisions = [it for probe in probes for each in probe.candidates for it in each.decisions]
    assert {it.entry.examiner for it in decisions} == {"First examiner", "Second examiner"}
    assert all("The demo's example" in it.opinion.note for it in decisions)
    mates = [re.search(r"D-\d+", probe.photo.file_name)[0] for probe in probes]
    assert [it.subject for probe in probes for it in probe.leads] == mates
    pages = PdfReader(demo.workspace.exports.lead_report(CASE_NAME, tmp_path / "lead.pdf")).pages
    assert all(mate in page.extract_text() for mate, page in zip(mates, pages, strict=True))
    assert demo.workspace.audit.examiner == demo.workspace.audit.account


def test_the_manuals_probe_finds_its_mate(demo):
    result = demo.workspace.search(DEMO / "probes/D-016.jpg", Tags(gender="male", age=27))
    assert result.candidates[0].subject == "D-016"


def test_an_interrupted_first_start_leaves_nothing(tmp_path):
    job = Job(lambda *_: job.cancel())
    with pytest.raises(CancelledError):
        open_demo(job, tmp_path / "demo")
    assert not list(tmp_path.iterdir())


def test_the_resources_stay_within_their_limit():
    assert sum(path.stat().st_size for path in RESOURCES.rglob("*.*")) < 25_000_000
