import openpyxl
import pytest

from facetool import Tags
from facetool.gui.widgets.mapping_preview import preview_manifest
from facetool.intake.manifest import read_manifest
from tests.faces import FACES
from tests.intake.transactions import face, transaction

PHOTO = FACES / "gallery/D-001.jpg"


@pytest.fixture
def window(workspace, open_window):
    return open_window(workspace)


@pytest.fixture
def preview(window):
    def show(path):
        accepted = []
        dialog = preview_manifest(window, window.session, "Enrol", accepted.append, path)
        window.settle()
        return dialog, accepted

    return show


def test_unknown_headers_and_ambiguous_dates_are_settled(window, preview, tmp_path, pick, click):
    path = tmp_path / "liste.csv"
    path.write_text(f"Bild;<b>Nr</b>;DOB;Taken\n{PHOTO};007;01/12/1990;2020-06-15\n", "utf-8")
    dialog, accepted = preview(path)
    assert "No 'path' or 'subject' column" in dialog.summary.text()
    for position, meaning in enumerate(["Photo file", "Subject ID"]):
        assert not dialog.go.isEnabled()
        dialog.columns.selectRow(position)
        pick(dialog.meaning, meaning)
        window.settle()
    assert dialog.summary.text() == "0 of 1 rows can be enrolled. Ambiguous dates: 1."
    assert "line 2: the age is 29 or 30" in dialog.problems.toPlainText()
    pick(dialog.dates, "Day first (31/12/1990)")
    window.settle()
    click(dialog.go)
    (record,) = read_manifest(accepted[0])
    assert (record.path, record.subject, record.tags) == (PHOTO, "007", Tags(age=29))


def test_a_sheet_is_chosen_and_cancel_enrols_nothing(window, preview, tmp_path):
    book = openpyxl.Workbook()
    for name in ("May", "June"):
        book.create_sheet(name).append(["path", "subject"])
        book[name].append([str(PHOTO), name])
    book.save(tmp_path / "list.xlsx")
    dialog, accepted = preview(tmp_path / "list.xlsx")
    assert (dialog.sheet.currentIndex(), dialog.go.isEnabled()) == (-1, False)
    dialog.sheet.textActivated.emit("June")
    window.settle()
    assert (dialog.columns.item(1, 2).text(), dialog.go.isEnabled()) == ("June", True)
    dialog.reject()
    assert accepted == []


def test_a_file_that_is_no_table_says_why(preview, tmp_path):
    dialog, _ = preview(tmp_path / "gone.csv")
    assert "gone.csv: no such file" in dialog.summary.text()
    assert not dialog.go.isEnabled()


def test_a_transaction_fills_in_the_tags_and_starts_no_search(window, tmp_path):
    (tmp_path / "booking.eft").write_bytes(transaction(face(PHOTO.read_bytes())))
    window.session.open_probe(tmp_path / "booking.eft")
    window.settle()
    assert window.session.setup.tags == Tags("female", "black", 29)
    assert window.session.workspace.search_history(window.session.probe) == []
