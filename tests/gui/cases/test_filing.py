"""A case's details, the list's filters, and deleting a case."""

from facetool.gui.cases.dialogs import DeletionDialog, DetailsDialog
from tests.gui.acting import choose


def open_cases(open_window, workspace, name):
    window = open_window(workspace)
    window.tabs.open("Cases")
    window.session.open_case(name)
    window.settle()
    return window


def test_details_reach_the_list_and_its_filters(workspace, open_window, pick):
    for name in ("<b>14</b>", "15"):
        workspace.cases.create(name)
    window = open_cases(open_window, workspace, "<b>14</b>")
    screen, listing = window.cases, window.cases.listing
    screen.edit.click()
    dialog = window.findChild(DetailsDialog)
    dialog.fields["requester"].setText("Burglary unit")
    dialog.fields["review_by"].setText("3/4/2020")
    dialog.go.click()
    assert dialog.isVisible() and "several days" in dialog.problem.text()
    dialog.fields["review_by"].setText("3 April 2020")
    dialog.go.click()
    window.settle()
    assert "Requester: Burglary unit" in screen.filed.text()
    assert listing.names.currentItem().text() == "<b>14</b>\nopen, past its date\nby 2020-04-03"
    pick(listing.state, "Past its date")
    assert listing.shown == ["<b>14</b>"]
    pick(listing.state, "Open")
    assert listing.shown == ["15", "<b>14</b>"]
    listing.words.setText("burglary")
    assert listing.shown == ["<b>14</b>"] and window.session.case.name == "<b>14</b>"


def test_a_closed_case_is_deleted_with_a_reason(workspace, open_window):
    workspace.cases.create("14")
    workspace.cases.set_closed("14", True)
    window = open_cases(open_window, workspace, "14")
    choose(window, "Delete this closed case…")
    dialog = window.findChild(DeletionDialog)
    assert not dialog.go.isEnabled()
    dialog.reason.setText("Opened in error")
    dialog.go.click()
    window.settle()
    assert workspace.cases.names() == window.cases.listing.shown == []
    assert workspace.audit.where("action = 'delete-case'")[0].event.reason == "Opened in error"
