"""What the user is told of an error, and the log of those that are facetool's own fault."""

import platform
import traceback
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from facetool.errors import FacetoolError


def refusal(error: BaseException) -> str | None:
    """Return the message for an error that the user can mend, or None for a fault."""
    if isinstance(error, FacetoolError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(map(str, filter(None, (error.filename, error.strerror)))) + "."
    if isinstance(error, MemoryError):
        return "There is not enough free memory. Close other programs, and try again."
    return None


def trace(error: BaseException) -> str:
    """List an error's types and code lines, without messages or paths, which can name people."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return "after ".join(
        f"{type(link).__qualname__}\n"
        + "".join(
            f"  {frame.f_globals.get('__name__')}:{line} {frame.f_code.co_qualname}\n"
            for frame, line in traceback.walk_tb(link.__traceback__)
        )
        for link in chain
    )


class FaultLog:
    """The file that records each distinct fault once."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._written: set[str] = set()  # A fault in painting would otherwise fill the disk.

    def write(self, fault: str) -> str:
        """Log a `trace`, and return what to tell the user."""
        words = f"facetool hit a fault of its own ({fault.split()[0]}), and stopped that step."
        if fault not in self._written:
            heading = (
                f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC, facetool {version('facetool')}, "
                f"Python {platform.python_version()}, {platform.system()}"
            )
            try:
                self.file.parent.mkdir(parents=True, exist_ok=True)
                with self.file.open("a", encoding="utf-8") as log:
                    log.write(f"{heading}\n{fault}\n")
            except OSError as error:
                return f"{words} You can go on working. It could not be logged: {refusal(error)}"
            self._written.add(fault)
        return (
            f"{words} You can go on working. To report it, send {self.file}, which holds no "
            "personal data."
        )
