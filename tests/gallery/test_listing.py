import random
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from facetool import Tags, Workspace
from facetool.gallery import listing
from facetool.imaging.face import Face
from facetool.intake.record import Record

NAMES = ["", "Ann Lee", "ÉMILE", unicodedata.normalize("NFD", "José 김"), "Straße", 'a "b": "c']
TAGS = [Tags(), Tags("f", "māori", 24), Tags("m", None, 42, {"region": "north"})]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A gallery with gaps in its IDs, and what it should hold."""
    chance, people = random.Random(0), {}
    with Workspace(tmp_path_factory.mktemp("listing")) as workspace:
        gallery, face = workspace.gallery, Face(np.zeros(10), 1)
        with gallery.database.writing():
            for label in (f"S{n}" for n in range(3300)):
                name, tags = chance.choice(NAMES), chance.sample(TAGS, chance.randint(1, 2))
                row = gallery.add_subject(label, name)
                for n, each in enumerate(tags):
                    record = Record(Path("a"), label, tags=each)
                    gallery.add_photo(row, record, str(n), None, face, "", b"")
                people[label] = name, tags
            for number in {*range(1000, 2100), *chance.sample(range(3300), 300)}:
                gallery.remove_subject(f"S{number}")
                del people[f"S{number}"]
        yield gallery, people


def test_the_counts_follow_additions_and_removals(filled):
    gallery, people = filled
    assert gallery.counts() == (len(people), sum(len(tags) for _, tags in people.values()))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "male",
        "FEM lee",
        "émile",
        "josé 김",
        "strasse",
        "māo",
        "2",
        "north 42",
        "age",
        "null",
        '"',
    ],
)
def test_any_page_is_that_slice_of_the_subjects_who_match(filled, text, monkeypatch):
    gallery, people = filled
    monkeypatch.setattr(listing, "_IDS_A_QUERY", 500)

    def fits(word, label, name, tags):
        values = [v for it in tags for v in (it.gender, it.race, it.age, *dict(it.other).values())]
        named = unicodedata.normalize("NFC", f"{label} {name}").casefold()
        return word in named or any(str(value).startswith(word) for value in values if value)

    words = text.casefold().split()
    expected = [s for s, about in people.items() if all(fits(w, s, *about) for w in words)]
    found = gallery.listing(text)
    assert len(found) == len(expected)
    for start in range(0, len(expected) + 60, 97):
        page = gallery.page(found, start, 100)
        assert [(it.photo.subject, it.photo_count) for it in page] == [
            (subject, len(people[subject][1])) for subject in expected[start : start + 100]
        ]
        assert all(found.position_of(it.photo.subject_id) == start for it in page[:1])
