import csv
import re

import numpy as np
import pytest

from facetool.errors import FileError
from facetool.intake.score_table import read_scores


def test_rfw_gives_the_published_values(command, shared, tmp_path):
    table = shared / "data" / "scores" / "rfw.csv"
    code, out, _ = command(
        "evaluate", "--scores", table, "--far", 0.01, "--out", tmp_path, "--json"
    )
    assert code == 0
    found = {
        row["label"]: (row["cohort"], *(round(100 * row[k], 2) for k in ("tar", "fmr", "fnmr")))
        for row in out["cohorts"]
    }
    assert found == {
        "African": ("black", 69.85, 2.48, 21.49),
        "Asian": ("asian", 72.13, 0.70, 31.64),
        "Caucasian": ("white", 82.20, 0.30, 24.87),
        "Indian": ("indian", 81.87, 0.50, 23.11),
    }
    assert out["matchers"][0]["threshold"] == 1.125136


@pytest.fixture
def read(tmp_path):
    def read_text(text, direction=None):
        (tmp_path / "pairs.csv").write_text(text, encoding="utf-8")
        return read_scores(tmp_path / "pairs.csv", direction)[0]

    return read_text


@pytest.mark.parametrize(
    ("text", "direction", "scores"),
    [
        ("similarity,genuine\n0.9,1\n0.1,0\n", None, [0.9, 0.1]),
        ("Vendor export\nDistance;Mated\n0,1;TRUE\n0,9;FALSE\n", None, [-0.1, -0.9]),
        ("score,label\n0.1,genuine\n0.9,impostor\n", "distance", [-0.1, -0.9]),
        ("score,subject_a,subject_b\n9,007,007\n1,007,7\n", None, [9, 1]),
        ("similarity,distance,genuine\n9,2,1\n1,3,0\n", "distance", [-2, -3]),
    ],
)
def test_usual_forms(read, text, direction, scores):
    (pairs,) = read(text, direction)
    assert pairs.scores.tolist() == scores
    assert pairs.is_genuine.tolist() == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("score,genuine\n0.1,1\n0.9,0\n", "--direction distance"),
        ("distance,genuine\n0.9,1\n0.1,0\n", "--direction similarity"),
        ("similarity,distance,genuine\n9,2,1\n1,3,0\n", "Choose with --direction"),
        ("value,genuine\n9,1\n1,0\n", "no 'similarity'"),
        ("score,race\n9,w\n", "no 'genuine'"),
        ("score,genuine\n", "no rows"),
        ("score,genuine\n9,1\n", "both genuine and impostor"),
        ("score,genuine\n9,1\nhigh,0\n", "line 3"),
        ("score,genuine\n9,1\n\n1,2\n", "line 4"),
        ("score,genuine\n9,1\n1,0,5\n", "line 3"),
        ('score,genuine\n"1,200",1\n0.5,0\n', "line 2"),
        ("score,genuine,age\n9,1,old\n1,0,20\n", "line 2"),
        ("score,genuine,id1,id2\n9,1,a,a\n1,0,b,b\n", "line 3: genuine contradicts"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("words", "names"), [(("Women", "Men"), {"female", "male"}), ("AB", {"cohort=a", "cohort=b"})]
)
def test_a_cohort_column_goes_through_the_synonyms(read, words, names):
    (pairs,) = read("score,genuine,cohort\n9,1,{}\n1,0,{}\n".format(*words))
    assert {cohort.name for cohort in pairs.cohort_rows()} == {"everyone", *names}


SCORES = np.random.default_rng(0).normal(0.3, 0.1, (8, 8)).round(3) + 0.5 * np.eye(8)
PAIRS = [(a, b, f"{SCORES[a, b]:.3f}") for a in range(8) for b in range(8)]


def lines(form, wanted=(True, False)):
    rows = (form.format(a=a, b=b, s=s, same=int(a == b)) for a, b, s in PAIRS if (a == b) in wanted)
    return "\n".join(rows) + "\n"


def matrix(between, corner, label="P{}", grid=SCORES):
    rows = [[label.format(a), *(f"{it:.3f}" for it in row)] for a, row in enumerate(grid)]
    header = [*corner, *map(label.format, range(8))]
    return "\n".join(between.join(row) for row in [header, *rows])


def read_files(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    (pairs,), _ = read_scores([folder / name for name in files])
    return pairs


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": matrix(",", [""])},
        {"a.csv": "Run 4\n" + matrix(",", ["probe"], "{}")},
        {"a.csv": matrix(";", [""]).replace(".", ",")},
        {"a.txt": matrix(" ", [])},
        {"a.csv": "Run 4,,,,,,,,\n" + matrix(", ", [""]) + "\nTotal" + ", 3" * 8},
        {"a.txt": lines("P{a} P{b} {s}")},
        {"a.txt": lines("{a}\t{b}\t{s}")},
        {"a.txt": "# run 4\nid1 id2 score\n" + lines("{a}  {b}  {s}").replace(".", ",")},
        {"a.csv": lines("Ann {a}, Ann {b}, {s}")},
        {"a.csv": "probe,gallery,score\n" + lines("{a},{b},{s}")},
        {"a.txt": lines("{a} {b} {b}/1.jpg {s}")},
        {"a.txt": lines("{a}a.jpg {b}b.jpg {s} {same}")},
        {"a.txt": lines("{same} {s}")},
        {"a.csv": lines("{s},{same}")},
        {"genuine.txt": lines("{s}", [True]), "impostor.txt": lines("{s}", [False])},
        {
            "x_non-mated.csv": "score\n" + lines("{s}", [False]),
            "x_mated.csv": lines("{s}", [True]).replace(".", ","),
        },
        {"gen.txt": lines("{a}a {b}b {s}", [True]), "imp.txt": lines("{a}a {b}b {s}", [False])},
        {"1.txt": lines("{a} {b} {s}", [True]), "2.csv": lines("{a},{b},{s}", [False])},
    ],
)
def test_every_layout_gives_the_same_pairs(tmp_path, files):
    pairs, is_mate = read_files(tmp_path, files), np.eye(8, dtype=bool)
    assert pairs.scores[pairs.is_genuine] == pytest.approx(SCORES[is_mate])
    assert pairs.scores[~pairs.is_genuine] == pytest.approx(SCORES[~is_mate])


@pytest.mark.parametrize("below", [SCORES.T, np.nan])
def test_photos_against_themselves_give_each_pair_once(tmp_path, below):
    grid = np.where(np.tri(8, k=-1), below, SCORES)
    grid[0, 1] = 0.9
    grid[1, 0] += 0.9 - SCORES[0, 1]
    pairs = read_files(tmp_path, {"a.csv": matrix(",", [""], grid=grid).replace("P1", "P0")})
    assert (pairs.scores[pairs.is_genuine].tolist(), len(pairs.scores)) == ([0.9], 28)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"genuine.txt": lines("{s}", [True])}, "another --scores"),
        ({"a.txt": lines("{s}", [True]), "b.txt": lines("{s}", [False])}, "in its name"),
        ({"a.txt": "\n".join(" ".join(map(str, row)) for row in SCORES)}, "subjects' IDs"),
        ({"a.csv": matrix(",", [""], grid=np.where(np.eye(8), 1, SCORES))}, "with itself"),
        ({"genuine.txt": "0.9\n", "impostor.txt": "0.1\noops\n0.2\n"}, "impostor.txt: line 2"),
    ],
)
def test_a_layout_that_cannot_tell_the_mates_is_refused(tmp_path, files, message):
    with pytest.raises(FileError, match=message):
        read_files(tmp_path, files)


@pytest.mark.parametrize(("word", "is_shown"), [("East_Asian", False), ("Caucasian", True)])
def test_the_sources_word_for_a_cohort_is_shown_if_it_is_another(
    workspace, tmp_path, word, is_shown
):
    (table := tmp_path / "pairs.csv").write_text(
        f"similarity,genuine,race\n0.9,1,{word}\n0.1,0,{word}\n", "utf-8"
    )
    (sizes,) = workspace.evaluate_scores([table]).sections[1].items
    assert ("In the source" in sizes.headers) == is_shown
    assert " age " not in sizes.caption


def test_a_missing_score_is_a_failure_to_compare(command, tmp_path):
    (tmp_path / "1.txt").write_text("a a 0.9\nb b NaN\nc c\nd d 0.8\n")
    (tmp_path / "2.csv").write_text("id1,id2,score\na,b,0.1\na,c,\nb,c,0.2\n")
    files = ("--scores", tmp_path / "1.txt", "--scores", tmp_path / "2.csv")
    code, out, _ = command("evaluate", *files, "--out", tmp_path / "out", "--json")
    (row,) = out["overall"]
    assert (code, row["failed_to_compare"], row["fnmr"], row["impostor_pairs"]) == (0, 3, 0.5, 2)
    assert any("failed to compare 3 of 7" in note for note in out["notes"])


def vendor_rows(matcher, shift=0):
    random = np.random.default_rng(0)
    return [
        {"score": shift + random.normal() + 2 * (a == b), "id1": a, "id2": b, "matcher": matcher}
        | {"race": "=2+2" if a < 20 else "<i>w"}
        for a in range(40)
        for b in range(a // 20 * 20, a // 20 * 20 + 20)
    ]


def test_each_matcher_has_its_own_threshold_and_names_stay_text(command, write_table, tmp_path):
    table = write_table(vendor_rows("<b>$x$") + vendor_rows("=1+1", shift=100))
    folder = tmp_path / "new" / "out"
    _, out, _ = command("evaluate", "--scores", table, "--far", 0.1, "--out", folder, "--json")
    first, second = out["matchers"]
    assert second["threshold"] - first["threshold"] == pytest.approx(100)
    assert {row["subjects"] for row in out["cohorts"]} == {20}

    page = (folder / "report.html").read_text("utf-8")
    assert "ROC: &lt;b&gt;$x$ by race" in page
    assert "never an identification" in page
    assert not re.search(r"<b>|<i>|<script|https?:|\bnan\b", page)
    cells = set()
    for path in folder.glob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells.update(cell for row in csv.reader(file) for cell in row)
    assert {"'=1+1", "'=2+2"} <= cells
    assert not any(cell.startswith("=") for cell in cells)


def test_a_report_replaces_only_an_earlier_report(command, write_table, tmp_path):
    table = write_table(vendor_rows("m"), "cohorts.csv")
    before = table.read_bytes()
    for far in (0.1, 0.2):
        assert command("evaluate", "--scores", table, "--far", far, "--out", tmp_path)[0] == 0
    assert table.read_bytes() == before
    assert len(list(tmp_path.glob("*table-ii*"))) == 1

    (tmp_path / "report.html").write_text("mine")
    code, _, err = command("evaluate", "--scores", table, "--out", tmp_path)
    assert (code, (tmp_path / "report.html").read_text()) == (1, "mine")
    assert "another folder" in err


def test_the_folder_is_checked_before_the_input(command, tmp_path):
    (tmp_path / "file").touch()
    code, _, err = command("evaluate", "absent.csv", "--out", tmp_path / "file" / "out")
    assert code == 1
    assert "needs a folder" in err


@pytest.mark.parametrize(
    "wrong", ["", "a.csv --scores b.csv", "a.csv --keep", "a.csv --far 1", "--scores b.csv --split"]
)
def test_wrong_usage(command, tmp_path, wrong):
    assert command("evaluate", *wrong.split(), "--out", tmp_path)[0] == 2
