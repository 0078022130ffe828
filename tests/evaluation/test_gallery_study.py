import pytest

from facetool import StudyOptions
from facetool.errors import FacetoolError
from facetool.evaluation import gallery_study
from facetool.matching.reference import fingerprints
from facetool.models.matcher_sets import MatcherSets


def test_no_matcher_is_measured_on_anyone_that_it_learned_from(enrolled, monkeypatch):
    scored, held, tested = gallery_study._scores, set(), set()

    def watched(contender, people, *templates):
        tested.update(fingerprints(it[0].subject for it in people).tolist())
        for matcher in contender.matchers:
            if matcher.card.is_from_gallery:
                held.update(matcher.scorer.reference_owners[:, 0].tolist())
        return scored(contender, people, *templates)

    monkeypatch.setattr(gallery_study, "_scores", watched)
    before = [it.version for it in enrolled.models.matchers("4sf")]
    found = enrolled.evaluate(None, StudyOptions(cctv=True)).to_dict()
    assert held and tested and held.isdisjoint(tested)
    assert {"4sf", "4sf/14px", "auto"} <= {it["name"] for it in found["matchers"]}
    assert found["overall"][0]["genuine_pairs"] == len(tested) == enrolled.gallery.counts()[0] // 2
    assert "flatters" in found["summary"]["limits"]
    assert "poor photos" in found["summary"]["cohort_matchers"]
    assert [it.version for it in enrolled.models.matchers("4sf")] == before


@pytest.fixture
def pairs(workspace, demo_rows, write_table):
    rows = [row for number, row in enumerate(demo_rows[:45]) if number % 3]
    workspace.enroll(write_table(rows), face="central")
    return rows


def test_second_photos_are_the_probes_and_cctv_makes_them_harder(workspace, pairs):
    good, poor = (workspace.evaluate(None, StudyOptions(cctv=it)) for it in (False, True))
    assert (good.far, good.limits) == (0.1, [])
    assert "imitated" in poor.limits[0]
    mates = [it.matchers[0].searches.mate_scores for it in (good, poor)]
    expected = [
        workspace.verify(second["path"], first["path"], matcher="4sf", face="central").score
        for first, second in zip(pairs[:4:2], pairs[1:4:2], strict=True)
    ]
    assert all(abs(mates[0] - score).min() < 1e-3 for score in expected)
    assert mates[1].mean() < mates[0].mean()


def test_those_that_a_family_trained_on_are_left_out(workspace, pairs, monkeypatch):
    known = fingerprints([pairs[0]["subject"]])
    monkeypatch.setattr(MatcherSets, "trained_on", lambda *_: known)
    found = workspace.evaluate(None).to_dict()
    assert found["overall"][0]["subjects"] == len(pairs) // 2 - 1
    assert "1 subject that 4sf trained on" in found["notes"][0]


def test_a_cohorts_matcher_cannot_be_named(workspace):
    with pytest.raises(FacetoolError, match="Name a family"):
        workspace.evaluate(None, StudyOptions(matchers=["4sf/female"]))


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--gallery"], 1, "two enrolled people"),
        (["--gallery", "--split"], 2, "need a manifest"),
        (["a.csv", "--cctv"], 2, "needs --gallery"),
        (["a.csv", "--gallery"], 2, "give a manifest"),
    ],
)
def test_refusals(command, tmp_path, arguments, code, message):
    found, _, err = command("evaluate", *arguments, "--out", tmp_path / "out")
    assert found == code
    assert message in err
