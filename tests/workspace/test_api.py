"""The Python API as the manual gives it."""

import json

from facetool import Opinion, Tags
from facetool.extraction.pipeline import Pipeline
from tests.faces import FACES
from tests.groups.media import write_photos


def test_every_result_turns_into_json(enrolled, photos, manifest_of, tmp_path):
    probe, mate, cases = photos["probe"], FACES / "gallery/D-016.jpg", enrolled.cases
    found = enrolled.search(probe)
    results = [
        enrolled.enroll(mate),
        enrolled.open_probe(probe),
        enrolled.open_probe(photos["pair"]),
        found,
        found.candidates[0],
        enrolled.rank_changes(found),
        *enrolled.search_history(probe),
        enrolled.verify(probe, mate),
        enrolled.matrix(manifest_of([{"path": mate, "subject": "a"}])),
        enrolled.check_document(probe, mate),
        cases.create("C-1"),
        cases.add_probe("C-1", probe),
        cases.search("C-1", probe, top=2),
        enrolled.groups.cluster(files := write_photos(tmp_path / "files", "a1", "a2", "b1", "b2")),
        enrolled.groups.add("C-1", files),
        enrolled.groups.get("C-1"),
        enrolled.groups.tag("C-1", 1, Tags("male")),
        enrolled.groups.examine("C-1", 1),
        enrolled.plan_expunge("D-001"),
        enrolled.verify_audit(),
        enrolled.check(),
        enrolled.backup(tmp_path / "backup"),
    ]
    cases.save_draft("C-1", cases.get("C-1").probes[0].candidates[0].key, Opinion(1))
    cases.commit("C-1")
    for result in (*results, cases.get("C-1")):
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)), result


def test_a_warm_search_builds_a_pipeline_to_open_the_probe_and_one_to_search(
    enrolled, photos, monkeypatch
):
    enrolled.search(photos["probe"])
    calls = []
    for owner, name in ((Pipeline, "__init__"), (type(enrolled.models), "packs")):

        def spy(*arguments, real=getattr(owner, name), name=name):  # noqa: B008
            calls.append(name)
            return real(*arguments)

        monkeypatch.setattr(owner, name, spy)
    assert enrolled.search(photos["probe"]).candidates[0].subject == "D-016"
    assert calls == ["packs", "packs", "__init__"] * 2
