from PySide6.QtCore import QUrl

from facetool.gui.shell.manual import Manual
from tests.gui.acting import choose


def test_help_opens_the_screens_page_and_follows_only_links_within_the_manual(
    workspace, open_window
):
    window = open_window(workspace)
    window.tabs.open("Cases")
    choose(window, "Manual")
    manual = window.findChild(Manual)
    assert manual.text.toPlainText().startswith("Cases\n")
    manual.follow(QUrl("administration.md#expunge-a-subject"))
    assert manual.pages.currentItem().text() == "Administration"
    assert manual.text.textCursor().block().text() == "Expunge a subject"
    manual.follow(QUrl("https://example.org/guide.md"))
    assert manual.pages.currentItem().text() == "Administration"
    assert "example.org" in manual.outside.text()
