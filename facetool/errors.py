"""The refusals that facetool shows to its user. Any other exception is a bug."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class FacetoolError(Exception):
    """Input was refused. The message is complete and fit to show as it is."""


class FileError(FacetoolError):
    """A refusal that is about one file, and names it."""

    def __init__(self, path: str | PathLike[str], reason: str) -> None:
        super().__init__(str(path), reason)
        self.path = str(path)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class NewerFormatError(FileError):
    """A file that a later release wrote. It is not damaged, and must be left as it is."""


class CancelledError(FacetoolError):
    """The user stopped a job."""


def refuse_newer(path: str | PathLike[str], kind: str, version: int, newest_known: int) -> None:
    """Raise NewerFormatError for a file whose format `version` this release does not know."""
    if version > newest_known:
        raise NewerFormatError(
            path,
            f"this {kind} is from a newer facetool (format {version}; this release reads up to "
            f"{newest_known}). Upgrade facetool to use it",
        )


@contextmanager
def naming_file(path: str | PathLike[str]) -> Iterator[None]:
    """Turn the operating system's errors into refusals that name `path`."""
    try:
        yield
    except FileNotFoundError:
        raise FileError(path, "no such file or folder") from None
    except OSError as error:
        raise FileError(path, (error.strerror or str(error)).lower()) from None
