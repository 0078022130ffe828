"""Opening a database's file beside SQLite, without losing SQLite's locks on it.

POSIX drops all of a process's locks on a file when it closes any descriptor of that file
(sqlite.org/howtocorrupt.html, 2.2). So one is closed only after the process's last connection.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO


@dataclass
class _Use:
    users: int = 0
    idle_files: list[BinaryIO] = field(default_factory=list)


_uses: dict[tuple[int, int, int], _Use] = {}
_guard = threading.RLock()  # The garbage collector may end a use at any moment.


@contextmanager
def in_use(path: Path) -> Iterator[list[BinaryIO]]:
    """Keep the file's descriptors open, and yield the idle ones. Connect only within this."""
    status = path.stat()
    key = (os.getpid(), status.st_dev, status.st_ino)
    with _guard:
        use = _uses.setdefault(key, _Use())
        use.users += 1
    try:
        yield use.idle_files
    finally:
        with _guard:
            use.users -= 1
            if not use.users:
                for file in _uses.pop(key).idle_files:
                    file.close()


@contextmanager
def opened_directly(path: Path) -> Iterator[BinaryIO]:
    """Open a database's file for reading and writing, unbuffered."""
    with in_use(path) as idle:
        with _guard:
            file = idle.pop() if idle else path.open("r+b", buffering=0)
        try:
            yield file
        finally:
            idle.append(file)
