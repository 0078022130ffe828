import csv

from facetool.demo.building import open_demo
from facetool.demo.worked_case import CASE_NAME


def test_the_demo_opens_on_a_finished_search_with_the_rest_one_click_away(
    open_window, click, manifest_of
):
    demo = open_demo()
    window = open_window(demo.workspace, demo.examples)
    bar, session = window.demo, window.session
    assert session.candidate.subject == demo.examples[0].mate and session.candidate.stands_out
    assert demo.examples[0].mate in bar.text.text()

    click(bar.case)
    window.settle()
    assert window.tabs.currentWidget() is window.cases and window.cases.lead.isEnabled()
    assert not bar.text.text()

    click(bar.buttons.buttons()[-1])
    window.settle()
    assert window.search.verdict.text() == "No candidate stands out"
    assert "not in the gallery" in bar.text.text()
    assert len(demo.workspace.cases.get(CASE_NAME).probes) == 2

    manifest, options = session.first_study
    with manifest.open(newline="", encoding="utf-8") as file:  # A part of it, to be quick.
        rows = [it for it in csv.DictReader(file) if it["subject"] < "D-009"]
    part = manifest_of([it | {"path": manifest.parent / it["path"]} for it in rows], "part.csv")
    session.first_study = part, options
    click(bar.study)
    window.settle()
    assert window.evaluate.evaluation and session.first_study is None
