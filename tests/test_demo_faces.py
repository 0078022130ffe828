import csv
from itertools import combinations

import numpy as np
import pytest

from facetool.shipped import DEMO
from tools.demo_casting import cast_composites, read_people
from tools.make_demo_faces import SEED


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def age_band(age):
    if age and 18 <= int(age) < 50:
        return "18-30" if int(age) < 30 else "30-50"
    return ""


GALLERY, PROBES, STILLS = (read(DEMO / f"{name}.csv") for name in ("gallery", "probes", "stills"))
SOURCES = {
    row["subject"]: dict(
        zip(row["london_ids"].split(), map(float, row["weights"].split()), strict=True)
    )
    for row in read(DEMO / "sources.csv")
}


def subjects(rows):
    return {row["subject"] for row in rows}


def test_subjects_with_no_mate_share_no_source_with_the_gallery():
    groups = [subjects(GALLERY), subjects(PROBES) - subjects(GALLERY)]
    enrolled, apart = ({person for it in group for person in SOURCES[it]} for group in groups)
    assert apart and not enrolled & apart


def test_every_subject_blends_three_or_more_people_and_none_dominates():
    assert set(SOURCES) == subjects(GALLERY + PROBES + STILLS)
    for subject, weights in SOURCES.items():
        assert len(weights) >= 3, subject
        assert max(weights.values()) <= 0.4, subject
        assert sum(weights.values()) == pytest.approx(1), subject


def test_no_two_subjects_share_their_hair_or_two_sources():
    assert len({next(iter(weights)) for weights in SOURCES.values()}) == len(SOURCES)
    assert all(
        len(one.keys() & other.keys()) <= 1 for one, other in combinations(SOURCES.values(), 2)
    )


def test_every_gallery_subject_has_a_probe():
    assert subjects(GALLERY) < subjects(PROBES) == subjects(STILLS)


def test_the_manifests_list_exactly_the_photos_and_all_differ():
    listed = [DEMO / row["path"] for row in GALLERY + PROBES + STILLS]
    assert sorted(listed) == sorted(DEMO.rglob("*.jpg"))
    photos = {path.read_bytes() for path in listed}
    assert len(photos) == len(listed)
    assert read(DEMO / "study.csv") == GALLERY + PROBES + STILLS


def test_each_tag_is_every_sources_own_label_or_blank_where_they_differ(shared):
    london = {row["subject"]: row for row in read(shared / "data" / "london" / "frontal.csv")}
    for row in GALLERY + PROBES + STILLS:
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
        for composite in cast.gallery + cast.no_mate
    }
    assert recast == SOURCES
