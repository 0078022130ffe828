import pytest
from PIL import Image
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QLabel, QScrollArea

from facetool.gui.documents.screen import DocumentsScreen
from facetool.gui.session import Session
from tests.faces import FACES

PHOTO, DOCUMENT = FACES / "probes/D-016.jpg", FACES / "gallery/D-016.jpg"


@pytest.fixture
def screen(qtbot, enrolled):
    session = Session(enrolled, owner := QObject())
    widget = DocumentsScreen(session)
    qtbot.addWidget(widget)
    widget.settle = lambda: qtbot.waitUntil(lambda: not session.tasks.busy_lanes, timeout=120_000)
    widget.show()
    widget.settle()
    yield widget
    session.tasks.shut_down()
    del owner


def test_one_pair_is_checked_at_the_operators_rates(screen, click, pick, dialog_gives, tmp_path):
    assert screen.content.is_empty
    for side, path in (("Photo", PHOTO), ("Document", DOCUMENT)):
        assert not screen.check_button.isEnabled()
        dialog_gives(path)
        click(screen.choosers[side])
    pick(screen.form.labels["gender"], "Male")
    screen.birth_date.setText("1990-01-01")
    click(screen.check_button)
    screen.settle()
    assert screen.outcome.text() == "Refer"
    assert "4sf/male" in screen.basis.text()
    assert screen.result.checks[0].pair.tags.age > 30
    assert not any(picture.pixmap().isNull() for picture in screen.pictures)

    pick(screen.match_rate, "1 in 30 or rarer")
    pick(screen.no_match_rate, "1 in 10 or commoner")
    Image.open(DOCUMENT).rotate(2).save(tmp_path / "portrait.png")
    screen.choose("Photo", tmp_path / "portrait.png")
    click(screen.check_button)
    screen.settle()
    assert screen.outcome.text() == "Match"
    screen.choose("Photo", FACES / "gallery/D-001.jpg")
    assert screen.content.is_empty

    screen.birth_date.setText("soon")
    click(screen.check_button)
    screen.settle()
    assert "'soon' is not a date" in screen.content.advice.text()


def test_a_table_is_checked_and_exported(screen, click, dialog_gives, monkeypatch, tmp_path):
    table, out = tmp_path / "pairs.csv", tmp_path / "out.csv"
    rows = f"{PHOTO},{FACES / 'gallery/D-001.jpg'}\n<b>gone.jpg,{DOCUMENT}"
    table.write_text(f"photo,document\n{rows}", "utf-8")
    dialog_gives(table)
    click(screen.table_button)
    screen.settle()
    assert (screen.outcome.text(), screen.table.rowCount()) == ("No match", 2)
    screen.table.setCurrentCell(1, 0)
    assert screen.outcome.text() == "Not checked"
    assert "<b>gone.jpg" in screen.reason.text()
    assert screen.pictures[0].pixmap().isNull()

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(out), ""))
    click(screen.export_button)
    screen.settle()
    assert "no match" in out.read_text("utf-8-sig")


def test_a_tables_outcomes_stand_beside_no_chosen_pair_and_have_no_empty_column(screen, tmp_path):
    screen.choose("Photo", FACES / "gallery/D-001.jpg")
    screen.choose("Document", DOCUMENT)
    (table := tmp_path / "pairs.csv").write_text(f"photo,document\n{PHOTO},{DOCUMENT}", "utf-8")
    screen.check_table(table)
    screen.settle()
    assert "D-001.jpg" not in [it.text() for it in screen.findChildren(QLabel)]
    assert not screen.check_button.isEnabled()
    assert all(screen.table.item(0, n).text() for n in range(screen.table.columnCount()))


def test_check_stays_in_view_on_a_short_screen(screen, qtbot):
    screen.resize(1366, 400)
    areas = [it for it in screen.findChildren(QScrollArea) if it.isVisible()]
    qtbot.waitUntil(lambda: any(it.verticalScrollBar().maximum() for it in areas))
    assert screen.check_button.visibleRegion().boundingRect() == screen.check_button.rect()
