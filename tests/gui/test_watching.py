import pytest

from tests.faces import FACES
from tests.gui.acting import answer


def opened(window, title):
    window.tabs.open(title)
    window.settle()
    return window.tabs.screen_titled(title)


@pytest.mark.parametrize("blind", [False, True])
def test_a_new_lead_is_shown_until_it_is_opened(window, enrolled, booking, click, blind):
    enrolled.cases.create("C-1", blind=blind)
    enrolled.cases.search("C-1", FACES / "train/T-004_1.jpg", top=5)
    gallery = opened(window, "Gallery")
    gallery.enrol(booking("N-1", "train/T-004_1.jpg"))
    window.settle()
    alerts = gallery.enrolling.alerts
    assert "probe 1 of case C-1" in alerts.lines.text()
    assert ("N-1" in alerts.lines.text()) != blind

    click(alerts.to_leads)
    window.settle()
    leads = opened(window, "Cases").new_leads
    assert leads.panel.isVisible()
    assert (leads.table.item(0, 2).text() == "N-1") != blind
    click(leads.open)
    window.settle()
    assert not leads.panel.isVisible()
    assert len(window.session.case_probe.searches) == 2


def test_duplicates_are_decided_side_by_side(window, enrolled, booking, click, pick):
    gallery = opened(window, "Gallery")
    gallery.enrol(booking("N-1", "gallery/D-007.jpg"), booking("N-2", "gallery/D-008.jpg"))
    window.settle()
    click(gallery.enrolling.alerts.to_duplicates)
    window.settle()
    dialog = gallery.duplicates_dialog
    (older, newer, _), _ = dialog.table.rows
    assert [it.title.text().split()[0] for it in dialog.sides] == [older, newer]
    click(dialog.different)
    answer(dialog, "Record")
    window.settle()
    assert len(dialog.table.rows) == 1
    dialog.reject()

    click(gallery.duplicates)
    window.settle()
    ((other, kept, _),) = dialog.table.rows
    assert other != older
    pick(dialog.keep, kept)
    click(dialog.same)
    assert f"Merge {other} into {kept}" in answer(dialog, "Merge")
    window.settle()
    assert dialog.content.is_empty
    assert len(enrolled.gallery.photos_of(kept)) == 2
