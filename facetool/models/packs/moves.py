"""Changes to the folder of models, as steps that can be written down and repeated."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from facetool.audit.events.base import Event
from facetool.errors import naming_file
from facetool.files import delete, sync_folder, within

Moves = list[tuple[str, str | None]]
"""Each file's name, and its new one. None deletes it."""

Changing = Callable[[Path, Event], AbstractContextManager[Moves]]
"""Given the folder, and the event, it collects moves and then sees that they are made."""


def make_moves(folder: Path, moves: Moves) -> None:
    for name, new_name in moves:
        path = within(folder, name)
        if new_name is None:
            delete(path)
        elif path.exists():
            with naming_file(folder / new_name):
                path.replace(within(folder, new_name))
                sync_folder(folder)


@contextmanager
def unrecorded_change(folder: Path, _event: Event) -> Iterator[Moves]:
    moves = Moves()
    yield moves
    make_moves(folder, moves)
