"""What the tests of deep models share."""

from tools.small_model import small_model, write_model

__all__ = ["small_model", "snapshot", "write_model"]


def snapshot(folder):
    """Everything under a folder, with each file's content and time of change."""
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
    }
