import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication


def test_a_click_on_a_line_of_the_rank_chart_selects_its_candidate(searched, click):
    searched.tabs.setCurrentWidget(searched.ranks)
    searched.settle()
    chart, third = searched.ranks.chart, searched.session.result.candidates[2]
    place = chart.plotItem.vb.mapViewToScene(QPointF(0, np.log10(3)))
    click(chart.viewport(), chart.mapFromScene(place))
    QApplication.processEvents()
    assert searched.session.selected == third.subject
    assert searched.session.result.reason in searched.ranks.meaning.text()
