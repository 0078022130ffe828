"""Every later release must pass these, with the kept files as they are."""

import json
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pypdf
import pytest

from facetool import FacetoolError, Workspace, modelfile
from facetool.cases.archive import file as archive
from facetool.job import Job
from facetool.models.packs.store import ModelPacks
from facetool.models.storage import load_matchers
from facetool.rates.rate import Rate
from facetool.store import schema
from tests.faces import FACES
from tests.formats.kept_files import KEPT, PROBE, contents
from tools.small_model import small_model, write_model


def kept(pattern):
    return pytest.mark.parametrize("path", sorted(KEPT.glob(pattern)), ids=lambda path: path.name)


def assert_whole_case(workspace, tmp_path):
    case = workspace.cases.get("Open case")
    mate, second, third = case.probes[0].candidates
    opinion = mate.decisions[0].opinion
    assert (mate.subject, opinion.conclusion, opinion.note) == ("T-002", 2, "The noses agree")
    assert opinion.checklist["nose"].finding == "similar" and len(opinion.marks) == 1
    assert (second.decisions[0].opinion.conclusion, third.decisions) == (-1, [])
    assert workspace.cases.open_probe(case.probes[0]).original.data == PROBE.read_bytes()
    shown = workspace.cases.view_candidate(case.name, mate.key, 1).photo.data
    assert shown in [(FACES / f"train/T-002_{n}.jpg").read_bytes() for n in (1, 2)]
    report = pypdf.PdfReader(workspace.exports.report(case.name, tmp_path / "report.pdf"))
    assert "The noses agree" in "".join(page.extract_text() for page in report.pages)


def test_a_file_of_each_current_format_is_kept():
    names = (
        f"workspace-{schema.FORMAT_VERSION}.zip",
        f"model-{modelfile.FORMAT_VERSION}",
        f"case-{archive.FORMAT_VERSION}.ftcase",
    )
    assert [name for name in names if not (KEPT / name).exists()] == []


@kept("workspace-*.zip")
def test_a_workspace_opens_whole(path, tmp_path, monkeypatch):
    monkeypatch.setattr("facetool.audit.log.os_account", lambda: "examiner")
    expected = json.loads(path.with_suffix(".json").read_text())
    shutil.unpack_archive(path, tmp_path / "old")
    with Workspace(tmp_path / "old", "First examiner") as workspace:
        assert workspace.check(repair=False).findings == []
        flaws = {it.photo.subject: it.photo.flaws for it in workspace.gallery.subjects()}
        assert flaws == expected.get("flaws", dict.fromkeys(flaws))
        assert workspace.verify_audit(expected["head"]).problem is None
        since = workspace.read_log(workspace.audit.count() - int(expected["head"].split(":")[0]))
        assert [it.action for it in since] == (["seal-records"] if "2" in path.stem else [])
        assert workspace.gallery.counts() == (31, 32)
        assert workspace.gallery.photos_of("T-002")[0].tags.age is not None
        assert {m.name: m.version for m in workspace.models.matchers("small")} == expected[
            "versions"
        ]
        for matcher, scores in expected["scores"].items():
            found = workspace.search(PROBE, matcher=matcher, top=31).candidates
            now = {it.subject: it.score for it in found if it.subject in scores}
            assert now == pytest.approx(scores, abs=0.15)
        assert workspace.search(PROBE, matcher="4sf").candidates[0].subject == "T-002"
        assert workspace.search_history(PROBE)[0].examiner == "First examiner"

        assert_whole_case(workspace, tmp_path)
        assert workspace.cases.get("Open case").probes[0].candidates[2].draft.note == "Not yet sure"
        closed = workspace.cases.get("Closed case")
        assert closed.is_closed and closed.probes[0].candidates[0].is_expunged

        waiting = [it.record.subject for it in workspace.gallery.waiting.oldest()]
        assert waiting == expected.get("waiting", [])
        for name, sizes in expected.get("collections", {}).items():
            assert [len(group.faces) for group in workspace.groups.get(name).groups] == sizes

        assert workspace.enroll(FACES / "gallery/D-001.jpg").enrolled == 1
        workspace.expunge("T-030")
        assert workspace.verify_audit(expected["head"]).problem is None
        assert workspace.check().findings == []


@kept("case-*.ftcase")
def test_a_case_archive_opens_whole(path, workspace, tmp_path):
    workspace.audit.set_examiner("First examiner")
    assert workspace.exports.import_archive(path) == "Open case"
    assert_whole_case(workspace, tmp_path)
    stretches = [it.photo.edit.stretch for it in workspace.cases.get("Open case").probes]
    assert stretches == ([1] if path.stem == "case-1" else [1, 1.1])
    assert workspace.check().findings == []


def test_a_search_on_record_keeps_its_rates_and_says_that_they_are_outdated(workspace, tmp_path):
    with zipfile.ZipFile(KEPT / "case-1.ftcase") as archived:
        written = re.findall(r'"fmr": ([^,]+),', archived.read("case.json").decode())
    workspace.audit.set_examiner("First examiner")
    name = workspace.exports.import_archive(KEPT / "case-1.ftcase")
    listed = workspace.cases.get(name).probes[0].searches[0].result.candidates
    assert [it.fmr for it in listed] == [float(it) for it in written] != []
    report = pypdf.PdfReader(workspace.exports.report(name, tmp_path / "report.pdf"))
    text = " ".join(" ".join(page.extract_text() for page in report.pages).split())
    assert all(Rate(it.fmr, it.fmr_is_bound).odds in text for it in listed)
    assert "rated by an earlier method" in text


@kept("model-*")
def test_a_model_opens_whole(path):
    packs = ModelPacks(path / "packs")
    (pack,), extractor = packs.installed(), packs.extractor("small")
    assert (pack.name, pack.dimensions, pack.settings.size) == ("small", 48, (48, 48))
    balanced, female = load_matchers(path / "matchers", extractor)
    assert (balanced.name, female.name, balanced.card.subjects) == ("small", "small/female", 80)
    for matcher in (balanced, female):
        faces = matcher.scorer.reference[:10]
        scores = matcher.scorer.scores(faces, faces, matcher.scorer.terms(faces))
        assert scores.argmax(axis=1).tolist() == list(range(10)) and matcher.calibration


def with_version(path, key):
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: 99}))


@pytest.mark.parametrize("has_crashed", [False, True])
def test_a_newer_workspace_is_refused_untouched(tmp_path, has_crashed):
    shutil.unpack_archive(KEPT / "workspace-2.zip", tmp_path / "live")
    with closing(sqlite3.connect(tmp_path / "live/workspace.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
        if not has_crashed:
            connection.close()
        newer = shutil.copytree(tmp_path / "live", tmp_path / "newer")

    def lasting():  # SQLite's shared memory holds no data, and any reader rebuilds it.
        return {path: it for path, it in contents(newer).items() if not path.name.endswith("-shm")}

    before = lasting()
    shutil.unpack_archive(KEPT / "workspace-2.zip", tmp_path / "backup")
    for attempt in (
        lambda: Workspace(newer),
        lambda: Workspace.restore(newer, tmp_path / "other"),
        lambda: Workspace.restore(tmp_path / "backup", newer, replace=True),
    ):
        with pytest.raises(
            FacetoolError, match=r"newer.workspace\.db: .*newer facetool \(format 99"
        ):
            attempt()
    assert lasting() == before and not (tmp_path / "other").exists()


def test_a_workspace_from_before_the_first_release_is_refused_untouched(tmp_path):
    shutil.unpack_archive(KEPT / "workspace-2.zip", old := tmp_path / "old")
    with closing(sqlite3.connect(old / "workspace.db")) as connection:
        connection.execute("PRAGMA user_version = 1")
    before = contents(old)
    for attempt in (lambda: Workspace(old), lambda: Workspace.restore(old, tmp_path / "other")):
        with pytest.raises(FacetoolError, match=r"workspace\.db: .*format 1.*0\.1\.0"):
            attempt()
    assert contents(old) == before


def test_thumbnails_that_the_first_release_left_without_checksums_are_sound(tmp_path):
    shutil.unpack_archive(KEPT / "workspace-2.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "workspace.db")) as connection, connection:
        connection.execute("UPDATE thumbnails SET crc = NULL")
    with Workspace(tmp_path) as workspace:
        assert workspace.check(repair=False).findings == []


def test_a_new_workspace_has_the_tables_of_an_upgraded_one(workspace, tmp_path):
    def layout(opened):
        return opened.gallery.database.rows(
            """SELECT it.name, tbl_name, columns.* FROM sqlite_master AS it
               LEFT JOIN pragma_table_info(it.name) AS columns ORDER BY it.name, cid"""
        )

    shutil.unpack_archive(KEPT / "workspace-2.zip", tmp_path / "old")
    with Workspace(tmp_path / "old") as upgraded:
        assert layout(upgraded) == layout(workspace)


def test_a_workspace_that_a_newer_release_migrates_meanwhile_takes_no_more_work(workspace):
    with closing(sqlite3.connect(workspace.folder / "workspace.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(FacetoolError, match="newer facetool"):
        workspace.cases.create("C-1")


@pytest.mark.parametrize(
    "pattern", ["matchers/*/balanced.card.json", "rates/*.card.json", "packs/small.pack.json"]
)
def test_a_newer_model_is_refused_untouched(tmp_path, pattern):
    shutil.unpack_archive(KEPT / "workspace-2.zip", tmp_path)
    with Workspace(tmp_path) as workspace:
        workspace.search(PROBE, matcher="small")  # It freezes the rates.
    with Workspace(tmp_path) as workspace:
        path = max(workspace.models.folder.glob(pattern), key=lambda it: it.stat().st_mtime_ns)
        with_version(path, "format_version")
        before = contents(workspace.models.folder)
        with pytest.raises(FacetoolError, match=f"{path.name}: .*newer facetool"):
            workspace.search(PROBE, matcher="small")
        (finding,) = workspace.check().findings
        assert finding.is_damage and "newer facetool" in finding.problem
        assert contents(workspace.models.folder) == before


def test_adding_a_model_does_not_overwrite_a_newer_record(tmp_path, pack_log):
    packs = ModelPacks(shutil.copytree(KEPT / "model-1/packs", tmp_path / "packs"))
    with_version(packs.folder / "small.pack.json", "format_version")
    before = contents(packs.folder)
    with pytest.raises(FacetoolError, match="newer facetool"):
        packs.add(
            write_model(tmp_path / "source", "small", small_model(side=48), size=48),
            pack_log,
            Job(),
        )
    assert contents(packs.folder) == before


def test_a_newer_case_archive_is_refused_untouched(workspace, stored, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "newer.ftcase", "w") as zipped:
        zipped.writestr("case.json", '{"format": "facetool case", "version": 99, "new": []}')
    before = path.read_bytes(), stored(workspace)
    with pytest.raises(FacetoolError, match=r"newer\.ftcase: .*newer facetool"):
        workspace.exports.import_archive(path)
    assert (path.read_bytes(), stored(workspace)) == before
