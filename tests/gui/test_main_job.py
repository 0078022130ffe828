import threading

import pytest

from facetool import Tags
from tests.gui.acting import listed


def test_load_tag_search_switch_matcher_and_compare(
    window, photos, dialog_gives, click, pick, qtbot
):
    search, workspace = window.search, window.session.workspace
    dialog_gives(photos["probe"])
    search.ask_for_probe()
    window.settle()
    pick(search.form.labels["gender"], "Male")
    pick(search.form.labels["race"], "Black")
    search.form.age.selectAll()
    qtbot.keyClicks(search.form.age, "34")
    assert "learns a matcher for black" in search.form.hint.text()
    assert workspace.search_history(photos["probe"]) == []  # Tagging comes before the first search.

    click(search.go)
    window.settle()
    assert window.session.result.tags == Tags("male", "black", 34)
    assert listed(window)[0] == "D-016"
    assert search.reason.text().startswith("4sf/male is the most specific")

    pick(search.form.matcher, "4sf/female")
    window.settle()
    assert window.session.result.matcher.name == "4sf/female"
    assert "search 2 of this probe" in search.record.text()
    assert not any(it.all_ranks_viewed for it in workspace.search_history(photos["probe"]))

    window.tabs.setCurrentWidget(window.ranks)
    window.settle()
    assert workspace.search_history(photos["probe"])[-1].all_ranks_viewed
    balanced = {
        c.subject: c.rank
        for c in workspace.search(photos["probe"], matcher="4sf", top=160).candidates
    }
    shown = [[window.ranks.table.item(n, c).text() for c in range(4)] for n in range(20)]
    for rank, (subject, chosen, other, movement) in enumerate(shown, 1):
        assert (int(chosen), int(other)) == (rank, balanced[subject])
        assert ("up" in movement, "down" in movement) == (int(other) > rank, int(other) < rank)

    window.tabs.setCurrentWidget(search)
    click(search.compare)
    window.settle()
    assert window.tabs.currentWidget() is window.compare
    assert window.compare.result.score == pytest.approx(window.session.candidate.score, abs=1e-3)
    assert "unrelated people score this high" in window.compare.details.text()


def test_work_runs_off_the_ui_thread_and_a_stale_result_never_lands(window):
    lane, started, release, landed = (
        window.session.tasks.lane(),
        threading.Event(),
        threading.Event(),
        [],
    )
    lane.start("Old", lambda _: (started.set(), release.wait(10)), landed.append)
    assert started.wait(10)
    lane.start(
        "New",
        lambda _: threading.current_thread(),
        lambda it: landed.append((it, threading.current_thread())),
    )
    release.set()
    window.settle()
    ((worker, receiver),) = landed
    assert worker is not receiver is threading.main_thread()
