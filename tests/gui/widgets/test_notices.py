from facetool.gui.widgets.notices import Notices


def test_notices_show_all_of_a_short_text_and_scroll_a_long_one(qtbot):
    qtbot.addWidget(notices := Notices("Notes", most_lines=3))
    notices.setFixedWidth(400)
    for count, scrolls in ((1, False), (30, True), (3, False)):
        notices.show_lines(["<b>A line</b>"] * count)
        qtbot.wait(1)
        assert (notices.verticalScrollBar().maximum() > 0) == scrolls and notices.height() < 90
        assert notices.text().count("<b>") == count
    notices.show_lines([])
    assert not notices.isVisible()
