"""The light and dark palettes."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

MARK_COLOUR = QColor("#ffc94d")
"""The colour of what is drawn on a photo, in either palette."""

THEMES = ("system", "light", "dark")


@dataclass(frozen=True)
class Colours:
    """One theme's colours, as hex codes."""

    window: str
    panel: str
    border: str
    text: str
    muted: str
    disabled: str
    accent: str
    on_accent: str
    selected: str
    caution: str
    error: str
    bars: str
    impostor: str
    genuine: str
    series: tuple[str, ...]


# Chart colours follow Okabe and Ito, which stay apart under the common kinds of colour blindness.
LIGHT = Colours(
    window="#f2f4f7", panel="#ffffff", border="#d3d9e1", text="#1b2430", muted="#566273",
    accent="#1f5fa8", on_accent="#ffffff", selected="#dfebfa", caution="#fdf3d7", error="#fde3e1",
    bars="#b6c2d1", disabled="#8793a3", impostor="#c65400", genuine="#00815e",
    series=("#0072b2", "#d55e00", "#009e73", "#b25b8b", "#b87e00", "#4a9bc9", "#555555"),
)  # fmt: skip
DARK = Colours(
    window="#1a1e24", panel="#242a32", border="#3b4450", text="#e7ebf0", muted="#a3aebc",
    accent="#72b2f5", on_accent="#0e1620", selected="#27405e", caution="#443a1c", error="#522826",
    bars="#556274", disabled="#7d8a9b", impostor="#f5954f", genuine="#3fcf9f",
    series=("#56b4e9", "#f5954f", "#3fcf9f", "#e39ac3", "#f0e442", "#a99cf5", "#cccccc"),
)  # fmt: skip

_STYLE = """
QFrame[role="panel"], QListView, QTableView, QGraphicsView[role="photo"] {{
    background: {c.panel}; border: 1px solid {c.border}; border-radius: 6px; }}
QListView:focus, QTableView:focus, QGraphicsView[role="photo"]:focus {{ border-color: {c.accent}; }}
QListWidget::item {{ padding: 5px; }}
QComboBox QListView {{ border-radius: 0; }}
Notices {{ border: 1px solid transparent; }}
Notices[role=""] {{ background: transparent; }}
Notices:focus {{ border-color: {c.accent}; }}
QFrame[role="lead"] {{ background: {c.selected}; border-radius: 6px; }}
QFrame[role="caution"] {{ background: {c.caution}; border-radius: 6px; }}
QFrame[role="error"] {{ background: {c.error}; border-radius: 6px; }}
QLabel[role="muted"] {{ color: {c.muted}; }}
QLabel[role="heading"] {{ font-weight: 600; }}
QLabel[role="title"] {{ font-weight: 600; font-size: {title}pt; }}
QPushButton[role="primary"] {{ background: {c.accent}; color: {c.on_accent}; font-weight: 600;
    border: 2px solid {c.accent}; border-radius: 4px; padding: 4px 14px; }}
QPushButton[role="primary"]:focus {{ border-color: {c.text}; }}
QPushButton[role="primary"]:disabled {{ background: {c.border}; border-color: {c.border};
    color: {c.muted}; }}
QPushButton:checked {{ background: {c.selected}; border: 2px solid {c.accent};
    border-radius: 4px; padding: 3px 4px; min-width: 68px; }}
QPushButton:checked:focus {{ border-color: {c.text}; }}
QTabWidget::pane {{ border: 0; border-top: 1px solid {c.border}; }}
QTabBar::tab {{ padding: 7px 12px; color: {c.muted}; border-bottom: 3px solid transparent; }}
QTabBar[role="screens"]::tab {{ padding: 15px 12px 3px; }}
QTabWidget[role="inner"] QTabBar::tab {{ padding: 5px 10px; }}
QTabWidget[role="inner"]::pane {{ padding-top: 6px; }}
QTabBar::tab:selected {{ color: {c.text}; border-color: {c.accent}; }}
QTabBar::tab:selected:focus {{ background: {c.selected}; }}
QScrollArea {{ border: 1px solid transparent; background: transparent; }}
QScrollArea:focus {{ border-color: {c.accent}; }}
QTabBar::tab:hover {{ color: {c.text}; }}
QHeaderView::section {{ background: {c.panel}; color: {c.muted}; padding: 4px 3px; border: 0;
    border-bottom: 1px solid {c.border}; }}
QCheckBox::indicator:unchecked, QRadioButton::indicator:unchecked,
QTableView::indicator:unchecked {{ width: 12px; height: 12px;
    background: {c.panel}; border: 1px solid {c.muted}; }}
QRadioButton::indicator:unchecked {{ border-radius: 7px; }}
QRadioButton::indicator:checked {{ width: 12px; height: 12px; border-radius: 7px;
    background: {c.accent}; border: 1px solid {c.text}; }}
QScrollBar {{ background: transparent; width: 12px; height: 12px; }}
QScrollBar::handle {{ background: {c.bars}; border-radius: 4px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {c.muted}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QSlider::groove:horizontal {{ height: 4px; background: {c.border}; border-radius: 2px; }}
QSlider::handle:horizontal {{ width: 12px; margin: -4px 0; background: {c.muted};
    border-radius: 6px; }}
QSlider::handle:horizontal:focus {{ background: {c.accent}; margin: -6px 0; }}
QLineEdit {{ border: 1px solid {c.bars}; border-radius: 3px; padding: 2px; }}
QPlainTextEdit {{ background: {c.panel}; border: 1px solid {c.bars}; border-radius: 3px; }}
QLineEdit:focus, QPlainTextEdit:focus {{ border-color: {c.accent}; }}
QSpinBox QLineEdit {{ border: 0; padding: 0; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QFileDialog QToolButton {{ background: {c.bars}; border-radius: 3px; padding: 2px; }}
QSplitter::handle {{ background: transparent; }}
QMenu {{ background: {c.panel}; border: 1px solid {c.bars}; }}
QMenu::item:selected {{ background: {c.selected}; }}
QStatusBar::item {{ border: 0; }}
"""


def colours() -> Colours:
    """Return the colours of the theme in use."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def apply_theme(name: str) -> None:
    """Style the whole application with one of `THEMES`."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    is_system_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    chosen = DARK if name == "dark" or (name == "system" and is_system_dark) else LIGHT
    palette = QPalette(QColor(chosen.panel), QColor(chosen.window))
    role = QPalette.ColorRole
    texts = (role.Text, role.WindowText, role.ButtonText)
    for roles, colour in (
        ((role.Base, role.ToolTipBase), chosen.panel),
        ((role.AlternateBase,), chosen.window),
        ((*texts, role.ToolTipText, role.HighlightedText), chosen.text),
        ((role.Highlight,), chosen.selected),
        ((role.Link, role.Accent), chosen.accent),
        ((role.PlaceholderText,), chosen.muted),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.disabled))
    application.setStyleSheet("")  # Qt is much slower to replace a sheet than to set one.
    application.setPalette(palette)
    application.setStyleSheet(_STYLE.format(c=chosen, title=application.font().pointSize() + 3))
