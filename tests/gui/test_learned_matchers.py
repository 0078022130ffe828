import threading

import pytest
from PIL import Image

from facetool import Tags
from facetool.models import gallery_sample
from tests.faces import FACES
from tests.models.packs.small_models import small_model


@pytest.fixture
def sixty(workspace, manifest_of, demo_rows):
    rows = [{"path": it["path"], "subject": it["subject"]} for it in demo_rows("gallery")[:60]]
    workspace.enroll(manifest_of(rows))
    return workspace


def test_a_search_that_learns_can_be_cancelled_and_its_matcher_reaches_every_screen(
    sixty, open_window, tmp_path, monkeypatch, click, qtbot
):
    photo = Image.open(FACES / "probes/D-016.jpg")
    photo.reduce(4).save(still := tmp_path / "still.png")
    window, may_go_on, stills = open_window(sixty), threading.Event(), gallery_sample._stills
    monkeypatch.setattr(gallery_sample, "_stills", lambda *it: may_go_on.wait(20) and stills(*it))
    window.session.open_probe(still, Tags())
    activity = window.status.activity
    qtbot.waitUntil(lambda: "Learning from the gallery" in activity.stage.text(), timeout=20_000)
    click(activity.cancel)
    window.settle()
    may_go_on.set()
    assert window.session.result is None
    assert not any(it.card.is_from_gallery for it in sixty.models.all_matchers())

    click(window.search.go)
    window.settle()
    name = window.session.result.matcher.name
    assert name.endswith("px") and window.search.form.matcher.findData(name) > 0
    window.tabs.open("Rank changes")
    window.settle()
    plain = {it.subject: it.rank for it in sixty.search(still, matcher="4sf", top=60).candidates}
    table = window.ranks.table
    shown = {table.item(n, 0).text(): int(table.item(n, 2).text()) for n in range(20)}
    assert shown.items() <= plain.items() and [*shown.values()] != sorted(shown.values())
    assert name in window.ranks.summary.text() and "pixels" in window.search.reason.text()
    assert table.horizontalScrollBar().maximum() == 0
    window.tabs.open("Models")
    window.settle()
    table = window.models.table
    assert name in [table.item(n, 0).text() for n in range(table.rowCount())]


def test_several_deep_models_can_be_joined_preferred_or_left_to_auto(
    workspace, open_window, tmp_path, pick
):
    (folder := tmp_path / "models").mkdir()
    for seed, name in enumerate(("one", "two")):
        (folder / f"{name}.onnx").write_bytes(small_model(seed=seed).SerializeToString())
        (folder / f"{name}.json").write_text('{"mean": 127.5, "std": 127.5}')
    workspace.models.add(folder)
    window = open_window(workspace)
    picker = window.search.form.matcher
    pick(picker, "Auto (one+two)")
    assert window.session.setup.matcher == "one+two/auto"
    window.session.set_query(Tags(), "two+one/10px")  # As when a case is reopened.
    assert picker.currentText() == "two+one/10px"
    window.tabs.open("Models")
    window.settle()
    for text, families in (("two", ["two"]), ("The best deep models", ["one", "two"])):
        pick(window.models.preferred, text)
        window.settle()
        assert workspace.models.auto_families() == families
        assert window.models.preferred.currentText() == text
    assert window.session.setup.matcher == "two+one/10px"
