"""The Workspace menu's dialogs: check, back up, restore, and the audit log."""
