"""The main window: its tabs, menus and status bar."""
