"""A case's details, the list's filters, and deleting a case."""

import threading

from facetool.audit.events.opinion import Opinion
from facetool.gui.cases import case_list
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


def test_the_top_of_a_long_list_has_its_states_first_and_a_filter_says_what_it_lacks(
    workspace, open_window, pick, monkeypatch, qtbot
):
    monkeypatch.setattr(case_list, "_FIRST_PAGE", 2)
    for name in "ABCDE":
        workspace.cases.create(name)
    workspace.cases.set_closed("A", True)
    may_go_on, summaries = threading.Event(), workspace.cases.summaries
    monkeypatch.setattr(
        workspace.cases, "summaries", lambda job: may_go_on.wait(60) and summaries(job=job)
    )
    window = open_window(workspace)
    listing = window.tabs.open("Cases").listing
    qtbot.waitUntil(lambda: listing.names.item(0).text() == "E\nopen\n", timeout=60_000)
    pick(listing.state, "Closed")
    assert not listing.shown and listing.remark.text() == "More may fit: 3 cases not read yet."
    may_go_on.set()
    window.settle()
    assert listing.shown == ["A"] and not listing.remark.isVisible()
    listing.words.setText("nobody")
    assert listing.remark.text() == "No case fits."


def test_a_workspace_without_cases_says_how_to_open_one(workspace, open_window):
    assert "press New case" in open_cases(open_window, workspace, None).cases.content.advice.text()


def test_a_long_name_never_hides_that_the_case_is_blind(workspace, open_window):
    name = "2027/14 Burglary and arson at the Station Road warehouse"
    workspace.cases.create(name, blind=True)
    box = open_cases(open_window, workspace, name).case_chooser.box
    assert box.currentText().startswith("Case 2027/14") and box.currentText().endswith("… (blind)")
    assert box.fontMetrics().horizontalAdvance(box.currentText()) < box.width()


def test_a_case_shows_no_empty_column_or_table(enrolled, open_window, photos):
    def headers(table):
        shown = (it for it in range(table.columnCount()) if not table.isColumnHidden(it))
        return [table.horizontalHeaderItem(it).text() for it in shown]

    for name, is_blind in (("Open", False), ("Blind", True)):
        enrolled.cases.create(name, blind=is_blind)
        enrolled.cases.search(name, photos["probe"], top=5)
    window = open_cases(open_window, enrolled, "Open")
    screen = window.cases
    assert "New" not in headers(screen.searches) and "Opinions" not in headers(screen.candidates)
    screen.again.click()
    window.settle()
    assert headers(screen.searches)[-1] == "New"
    window.session.open_case("Blind")
    window.settle()
    assert not screen.candidates.isVisible() and "Adjudicate" in screen.listed.advice.text()


def test_a_case_opens_at_the_candidate_on_whom_examiners_disagree(enrolled, open_window, photos):
    cases = enrolled.cases
    cases.create("14")
    last = cases.search("14", photos["probe"], top=20).probe.candidates[-1]
    for examiner, conclusion in (("Ann", 2), ("Bo", -2)):
        enrolled.audit.set_examiner(examiner)
        cases.save_draft("14", last.key, Opinion(conclusion, note="The ears."))
        cases.commit("14")
    screen = open_cases(open_window, enrolled, "14").cases
    table = screen.candidates
    assert table.viewport().rect().contains(table.visualItemRect(table.item(19, 0)))
    assert table.selected_row() == 19
    assert screen.opinions.text().startswith(f"On {last.subject}:\nAnn: Strong")
