"""Reading many probes on the workers, so that their searches need none of their pixels."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import product, tee

import numpy as np

from facetool.errors import FileError
from facetool.extraction.pipeline import Pipeline
from facetool.extraction.probe import Probe, open_probe
from facetool.extraction.request import Request
from facetool.imaging.conditions import GOOD
from facetool.imaging.decode import Photo, decode_photo
from facetool.imaging.edit import NO_EDIT, Edit
from facetool.imaging.pages import Pages
from facetool.job import Job
from facetool.matching.selection import MatcherChoice
from facetool.search.faces import template_of
from facetool.store.originals import read_unchanged


class _PhotoOnDisk(Photo):
    """A photo that holds nothing of its file, and reads it again whenever it is asked."""

    _read: Callable[[], bytes]
    _edit: Edit

    def __init__(self, photo: Photo, read: Callable[[], bytes], edit: Edit) -> None:
        facts = {name: it for name, it in vars(photo).items() if name not in ("data", "pixels")}
        vars(self).update(facts, _read=read, _edit=edit)

    def load(self) -> Photo:
        """Decode it, or refuse it if the file has changed."""
        return replace(self._edit.apply(decode_photo(self.data, self.name)), notes=self.notes)

    @property
    def data(self) -> bytes:
        return self._read()

    @property
    def pixels(self) -> np.ndarray:
        return self.load().pixels


def read_ahead(
    pipelines: Sequence[Pipeline], requests: Iterator[Request], choice: MatcherChoice, job: Job
) -> Generator[Probe | FileError, None, None]:
    """Yield each request's probe, in order, with every template that `choice` could need.

    A probe holds no pixels until it is `loaded`, so any number can be kept.
    """
    packs = tuple(dict.fromkeys(name for it in pipelines for name in it.pack_names))
    carrier, (sent, kept) = replace(pipelines[0], pack_names=packs), tee(requests)
    with closing(carrier.map(partial(_read, pipelines, choice), sent, job)) as probes:
        for probe, request in zip(probes, kept, strict=True):
            if isinstance(probe, Probe) and request.data:  # It is only a part of its file.
                yield without_pixels(probe, partial(bytes, request.data))
            else:
                yield probe


def without_pixels(probe: Probe, read: Callable[[], bytes]) -> Probe:
    """Return a probe that knows its face and quality, and calls `read` for anything more."""
    _ = probe.face_in_original(), probe.capture  # These are cached, while there are pixels.
    photo = _PhotoOnDisk(probe.photo, read, probe.edit)
    return probe.with_photos(photo, _PhotoOnDisk(probe.original, read, NO_EDIT))


def loaded(probe: Probe) -> Probe:
    """Return a probe that holds its pixels, to be shown or changed."""
    if not isinstance(probe.original, _PhotoOnDisk):
        return probe
    original = probe.original.load()
    return probe.with_photos(probe.edit.apply(original), original)


def _read(
    pipelines: Sequence[Pipeline], choice: MatcherChoice, here: Pipeline, request: Request
) -> Probe:
    number = here.lone_page(pages := request.pages())
    probe = open_probe(here, pages.photo(number), request.choice, edit=request.edit)
    # A condition's matcher may turn out not to help, and then the one for good photos is used.
    conditions = {GOOD, probe.capture.condition if choice.is_by_tags else choice.condition}
    for pipeline, condition in product(pipelines, conditions):
        local = replace(pipeline, packs=here.packs)
        probe.templates[local.key, condition.name] = template_of(probe, local, condition)
    read = partial(read_unchanged, request.path, pages.sha256)
    return without_pixels(
        probe, read if pages.is_plain else partial(_page, read, pages.name, number)
    )


def _page(read: Callable[[], bytes], name: str, number: int) -> bytes:
    return Pages(read(), name).photo(number).data
