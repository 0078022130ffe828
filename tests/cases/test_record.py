"""What the record of a case says after ordinary mishaps."""

import csv
import json
import shutil
from datetime import UTC, datetime
from unittest import mock

import pytest
from pypdf import PdfReader

from facetool import FacetoolError, Opinion, Tags, TrainingOptions, Workspace
from facetool.cases import summary
from tests.faces import FACES
from tests.formats.kept_files import KEPT
from tools.small_model import small_model, write_model


def report_text(workspace, tmp_path, name="C-1"):
    pages = PdfReader(workspace.exports.report(name, tmp_path / "report.pdf")).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def in_year(year):
    return mock.patch(
        "facetool.audit.entry.datetime", now=lambda _: datetime(year, 1, 1, tzinfo=UTC)
    )


def test_searches_have_one_number_everywhere_whatever_the_clock_says(first, photos, tmp_path):
    first.cases.create("C-1")
    numbers = []
    for year, case, matcher in (
        (2030, None, "lbp"),
        (2020, "C-1", "4sf"),
        (2010, None, "4sf/female"),
        (2000, "C-1", "4sf/male"),
    ):
        with in_year(year):
            if case:
                numbers.append(
                    first.cases.search(case, photos["probe"], matcher=matcher, top=2).result.number
                )
            else:
                numbers.append(first.search(photos["probe"], matcher=matcher).number)
    assert numbers == [1, 2, 3, 4]
    with Workspace(tmp_path / "lab", "First examiner") as lab:
        lab.exports.import_archive(first.exports.archive("C-1", tmp_path / "c.ftcase"))
        for workspace in (first, lab):
            text = report_text(workspace, tmp_path)
            rows = [
                "Outside this case 2030",
                "Search 2 2020",
                "Outside this case 2010",
                "Search 4 2000",
            ]
            assert sorted(rows, key=text.index) == rows and "lbp Primary search" in text
            lists = json.loads(
                workspace.exports.candidate_lists("C-1", tmp_path / "l.json").read_text()
            )
            assert [it["search"] for it in lists["searches"]] == [2, 4]
        lab.enroll(FACES / "gallery/D-016.jpg")
        again = lab.cases.search_again("C-1", 1)
        assert (
            again.result.to_dict()["search_number"] == summary.search_rows(again.probe)[-1][0] == 5
        )


def test_a_new_detector_is_no_correction_by_the_examiner(
    first, start_case, yunet_file, photos, tmp_path
):
    eyes = start_case(first).opened.face.eyes
    first.models.add(yunet_file)
    probe = first.cases.add_probe("C-1", photos["probe"])
    assert [it.action for it in probe.states] == ["add-probe", "redetect-probe"]
    text = report_text(first, tmp_path)
    assert "Another detector" in text and "Corrected" not in text
    assert "Corrections" not in " ".join(summary.probe_lines(probe))
    probe = first.cases.add_probe("C-1", first.open_probe(photos["probe"], eyes=eyes + 2))
    assert len(probe.corrections) == 1 and "Corrected" in report_text(first, tmp_path)


def test_closing_keeps_and_counts_everyones_drafts(first, second, start_case, tmp_path):
    key = start_case(first).probe.candidates[0].key
    second.cases.save_draft("C-1", key, Opinion(2, note="Nearly done"))
    assert first.cases.set_closed("C-1", True) == 1
    assert "Closed, with 1 draft never committed" in report_text(first, tmp_path)
    first.cases.set_closed("C-1", False)
    assert second.cases.get("C-1").candidate(key)[1].draft.note == "Nearly done"


def test_the_report_says_who_signed_what_was_imported(first, workspace, start_case, tmp_path):
    start_case(first)
    receipt = workspace.exports.receive(first.exports.archive("C-1", tmp_path / "c.ftcase"))
    assert first.exports.fingerprint() in str(receipt).replace(" ", "")
    text = report_text(workspace, tmp_path).replace(" ", "")
    assert f"signedbyworkspace{first.exports.fingerprint()}" in text and "unsigned" not in text

    receipt = workspace.exports.receive(KEPT / "case-1.ftcase")
    assert receipt.signer is None and "is unsigned" in str(receipt)
    assert "an archive that was unsigned" in report_text(workspace, tmp_path, receipt.name)
    # Signing it onwards does not make its entries the signer's own.
    first.exports.import_archive(
        workspace.exports.archive(receipt.name, tmp_path / "on.ftcase", for_review=True)
    )
    assert "unsigned, by way of workspace" in summary.signature(
        first.cases.get(receipt.name).entries[0]
    )


def test_a_hold_keeps_the_deep_model_and_the_detector_that_it_cites(
    workspace, manifest_of, demo_rows, yunet_file, photos, tmp_path
):
    models = workspace.models
    for name in ("used", "unused"):
        models.add(write_model(tmp_path / name, name, small_model(len(name), side=32), size=32))
    models.add(yunet_file)
    workspace.enroll(manifest_of(demo_rows("gallery")[:3]))
    workspace.cases.create("C-1")
    workspace.cases.search("C-1", photos["probe"], matcher="used")
    workspace.cases.set_hold("C-1", True)
    models.remove("unused")
    for name in ("used", "yunet"):
        with pytest.raises(FacetoolError, match=f"C-1 is on legal hold, .* with {name}"):
            models.remove(name)
    workspace.cases.set_hold("C-1", False)
    models.remove("used")
    assert [it.name for it in models.packs()] == ["yunet"]


def test_a_hold_keeps_the_matchers_that_it_cites_through_an_expunge(
    workspace, manifest_of, demo_rows
):
    workspace.enroll(manifest_of(demo_rows("train")[:90]))
    (cited,) = workspace.train(options=TrainingOptions([])).matchers

    def stored_versions():
        cards = (workspace.folder / "models/matchers").glob("*/*.card.json")
        return {json.loads(it.read_text())["version"] for it in cards}

    workspace.cases.create("C-1")
    workspace.cases.search("C-1", FACES / "train/T-002_3.jpg", top=1)
    workspace.cases.set_hold("C-1", True)
    for subject in ("T-010", "T-011"):
        assert "deleted when the hold is lifted" in " ".join(workspace.expunge(subject).remaining)
    (in_use,) = workspace.models.matchers("4sf")
    assert stored_versions() == {cited.version, in_use.version} and workspace.check().findings == []
    assert in_use.version != cited.version
    workspace.cases.set_hold("C-1", False)
    assert stored_versions() == {in_use.version}


@pytest.mark.parametrize("blind", [False, True])
def test_every_form_of_a_result_says_who_was_not_searched_and_if_the_probe_is_enrolled(
    workspace, tmp_path, blind
):
    (linked := tmp_path / "linked").mkdir()
    for number in range(1, 8):
        shutil.copy(FACES / f"gallery/D-00{number}.jpg", linked)
    workspace.enroll(linked, link=True)
    (linked / "D-001.jpg").unlink()
    with next(workspace.gallery.templates.glob("*/templates.i8")).open("r+b") as file:
        file.write(b"damage")  # To the first template, whose photo has gone.
    workspace.cases.create("C-1", blind=blind)
    shutil.copy(linked / "D-002.jpg", probe := tmp_path / "still.jpg")
    workspace.cases.search("C-1", probe, Tags())
    workspace.cases.note_features("C-1", 1, "Smile")
    again = workspace.cases.search_again("C-1", 1)
    with workspace.exports.candidate_lists("C-1", tmp_path / "l.csv").open(
        encoding="utf-8-sig"
    ) as file:
        rows = list(csv.DictReader(file))
    assert {row["unsearched_subjects"] for row in rows} == {"1"}
    forms = [
        json.dumps(again.to_dict()),
        json.dumps(again.case.to_dict()),
        " ".join(summary.note_lines(again.probe, again.probe.searches[-1])),
        rows[-1]["notes"],
        workspace.exports.candidate_lists("C-1", tmp_path / "l.json").read_text(),
        report_text(workspace, tmp_path),
    ]
    for text in forms:
        assert (
            "not searched, because they could not be read: 1" in text and "very same file" in text
        )
        assert ("subject D-001" in text, "subject D-002" in text) == (not blind, not blind)
    if not blind:
        assert again.result.unsearched == ["D-001"]
        assert [it.subject for it in again.result.candidates if it.is_probe_file] == ["D-002"]


def test_another_face_in_an_enrolled_file_is_not_called_the_same(workspace, photos):
    workspace.enroll(photos["pair"], face=1)
    found = [workspace.search(photos["pair"], face=n).candidates[0].is_probe_file for n in (1, 2)]
    assert found == [True, False]


def test_an_open_workspace_reads_and_masks_each_entry_once(first, start_case, monkeypatch):
    for name in ("C-1", "C-2"):
        start_case(first, name, blind=True)
        first.cases.note_features(name, 1, "Broad smile")
    before = [first.cases.get(name).to_dict() for name in ("C-1", "C-2")]
    monkeypatch.setattr("facetool.audit.entry.StoredEntry.parsed", None)
    monkeypatch.setattr("facetool.audit.events.cases.CaseSearched.for_blind_examiner", None)
    assert [first.cases.get(name).to_dict() for name in ("C-1", "C-2")] == before
