import csv
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from tools.demo_casting import cast_composites, read_people
from tools.make_demo_faces import SEED

DEMO = Path(__file__).resolve().parents[1] / "resources" / "demo"


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def age_band(age):
    if age and 18 <= int(age) < 50:
        return "18-30" if int(age) < 30 else "30-50"
    return ""


TRAIN, GALLERY, PROBES = (read(DEMO / f"{name}.csv") for name in ("train", "gallery", "probes"))
SOURCES = {
    row["subject"]: dict(
        zip(row["london_ids"].split(), map(float, row["weights"].split()), strict=True)
    )
    for row in read(DEMO / "sources.csv")
}


def subjects(rows):
    return {row["subject"] for row in rows}


def test_training_gallery_and_no_mate_subjects_share_no_source():
    groups = [subjects(TRAIN), subjects(GALLERY), subjects(PROBES) - subjects(GALLERY)]
    people = [{person for subject in group for person in SOURCES[subject]} for group in groups]
    assert all(people)
    for one, other in combinations(people, 2):
        assert not one & other


def test_every_subject_blends_three_or_more_people_and_none_dominates():
    assert set(SOURCES) == subjects(TRAIN + GALLERY + PROBES)
    for subject, weights in SOURCES.items():
        assert len(weights) >= 3, subject
        assert max(weights.values()) <= 0.4, subject
        assert sum(weights.values()) == pytest.approx(1), subject


def test_no_two_subjects_have_the_same_sources():
    assert len({frozenset(weights) for weights in SOURCES.values()}) == len(SOURCES)


def test_every_gallery_subject_has_a_probe():
    assert len(subjects(GALLERY)) >= 160
    assert subjects(GALLERY) < subjects(PROBES)


def test_every_cohort_has_enough_subjects_to_train():
    assert set(Counter(row["subject"] for row in TRAIN).values()) == {3}
    tags = {row["subject"]: (row["gender"], row["race"], age_band(row["age"])) for row in TRAIN}
    sizes = Counter(tag for subject_tags in tags.values() for tag in subject_tags)
    for cohort in ("female", "male", "white", "black", "18-30", "30-50"):
        assert sizes[cohort] >= 30, cohort


def test_the_manifests_list_exactly_the_photos_and_all_differ():
    listed = [DEMO / row["path"] for row in TRAIN + GALLERY + PROBES]
    assert sorted(listed) == sorted(DEMO.rglob("*.jpg"))
    photos = {path.read_bytes() for path in listed}
    assert len(photos) == len(listed)
    assert sum(map(len, photos)) < 9_000_000


def test_each_tag_is_every_sources_own_label_or_blank_where_they_differ(shared):
    london = {row["subject"]: row for row in read(shared / "data" / "london" / "frontal.csv")}
    for row in TRAIN + GALLERY + PROBES:
        weights = SOURCES[row["subject"]]
        for column in ("gender", "race"):
            labels = {london[person][column] for person in weights}
            assert row[column] == (labels.pop() if len(labels) == 1 else ""), row
        bands = {age_band(london[person]["age"]) for person in weights}
        assert age_band(row["age"]) == (bands.pop() if len(bands) == 1 else ""), row
        if row["age"]:
            mean = sum(int(london[person]["age"]) * weight for person, weight in weights.items())
            assert int(row["age"]) == pytest.approx(mean, abs=0.501), row


def test_the_script_still_casts_the_shipped_subjects(shared):
    cast = cast_composites(read_people(shared / "data" / "london"), np.random.default_rng(SEED))
    recast = {
        composite.subject: {
            person.london_id: weight
            for person, weight in zip(composite.sources, composite.weights, strict=True)
        }
        for composite in cast.train + cast.gallery + cast.no_mate
    }
    assert recast == SOURCES
