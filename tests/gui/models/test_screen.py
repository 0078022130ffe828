from PySide6.QtWidgets import QLabel


def test_models_offers_a_download_until_a_deep_model_is_added(window, dlib_folder, tmp_path):
    window.tabs.setCurrentWidget(window.evaluate)
    window.settle()
    models = window.models
    window.tabs.setCurrentWidget(models)
    window.settle()
    assert models.offer.isVisible() and "39 MB" in models.downloads["sface"].text()
    models.table.selectRow(1)
    assert "756" in [text.text() for text in models.findChildren(QLabel)]
    models.add(tmp_path / "nowhere")
    window.settle()
    assert window.messages.isVisible() and "nowhere" in window.messages.text.text()
    models.add(dlib_folder)
    window.settle()
    assert not models.offer.isVisible()
    assert window.search.form.matcher.currentText() == "Auto (dlib)"
    window.tabs.setCurrentWidget(window.evaluate)
    window.settle()
    assert window.evaluate.family.currentText() == "dlib"


def test_matchers_trained_in_the_window_reach_the_search_form(
    window, manifest_of, demo_rows, use_manifest
):
    rows = [
        {"path": r["path"], "Nr": r["subject"], "site": "east"} for r in demo_rows("train")[:90]
    ]
    window.tabs.setCurrentWidget(window.models)
    window.settle()
    use_manifest(window.models, "&Train on a manifest…", manifest_of(rows))
    assert "4sf/site=east" in window.models.outcome.text()
    assert window.search.form.labels["site"].findText("East") > 0


def test_a_reload_keeps_the_matcher_that_reset_would_act_on(window, pick):
    models = window.tabs.open("Models")
    window.settle()
    names = [models.table.item(n, 0).text() for n in range(models.table.rowCount())]
    models.table.selectRow(names.index("4sf-paper"))
    pick(models.family, "4sf-paper")
    window.session.models_changed.emit()
    window.settle()
    assert (models.reset.text(), models.family.currentText()) == ("Reset 4sf-paper…", "4sf-paper")
    assert models.table.selected_row() == names.index("4sf-paper")
    assert models.table.horizontalScrollBar().maximum() == 0
