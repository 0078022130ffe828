import pytest

from tests.models.packs.local_hub import SFACE_PATH, serving, starts


@pytest.fixture
def hub(monkeypatch, yunet_file, tmp_path):
    with serving(monkeypatch, yunet_file, tmp_path) as server:
        yield server


def test_one_click_installs_the_model_and_a_cancelled_download_goes_on(
    hub, workspace, open_window, click, qtbot
):
    window = open_window(workspace)
    step = window.first_step
    assert step.isVisible() and hub.requests == []
    hub.troubles = [("stall", 3000)]
    click(step.get)
    qtbot.waitUntil(lambda: "Downloading SFace" in step.activity.stage.text() and bool(starts(hub)))
    qtbot.waitUntil(lambda: 3000 in [it.stat().st_size for it in hub.cache.rglob("*.part")])
    click(step.activity.cancel)
    window.settle()
    assert step.get.isVisible() and step.property("role") != "error"
    assert workspace.models.packs() == []

    click(step.get)
    window.settle()
    assert starts(hub) == [0, 3000]
    assert window.search.form.matcher.currentText() == "Auto (sface)"
    click(step.enrol)
    window.settle()
    assert window.tabs.currentWidget() is window.gallery and not step.isVisible()
    assert not open_window(workspace).first_step.isVisible()


def test_a_failed_download_says_why_and_a_folder_can_be_added(
    hub, workspace, open_window, click, dialog_gives, tmp_path, mobilefacenet_folder, yunet_file
):
    del hub.files[SFACE_PATH]
    window = open_window(workspace)
    step = window.first_step
    click(step.get)
    window.settle()
    assert "HTTP 403" in step.text.text() and step.skip.isVisible()
    for source, words in ((tmp_path / "nowhere", "nowhere"), (yunet_file, "only the face det")):
        dialog_gives(source)
        click(step.add)
        window.settle()
        assert words in step.text.text() and step.get.isVisible()
    dialog_gives(mobilefacenet_folder)
    click(step.add)
    window.settle()
    assert "non-commercial" in step.text.text() and step.enrol.isVisible()


def test_going_on_without_it_is_remembered(workspace, open_window, click):
    first = open_window(workspace)
    assert first.first_step.isVisible()
    click(first.first_step.skip)
    assert not first.first_step.isVisible()
    first.close()
    assert not open_window(workspace).first_step.isVisible()


def test_a_workspace_with_a_gallery_has_no_first_step(window):
    assert not window.first_step.isVisible()
