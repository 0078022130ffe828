from facetool.gui.widgets.tables import TextTable


def test_a_long_table_fills_over_several_turns_and_keeps_no_row_of_the_last(qtbot):
    table = TextTable("Rows")
    qtbot.addWidget(table)
    table.fill(["Old"], [["old"]] * 900)
    table.fill(["Number"], [[number] for number in range(701)])
    assert table.item(700, 0) is None
    qtbot.waitUntil(lambda: table.item(700, 0) is not None)
    assert [table.item(n, 0).text() for n in range(table.rowCount())] == list(map(str, range(701)))
