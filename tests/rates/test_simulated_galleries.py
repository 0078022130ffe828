"""The promises, on made-up people. The matcher parts the minority badly, as real ones do."""

import numpy as np
import pytest

from facetool.rates.impostor_model import ImpostorModel, closeness
from facetool.rates.probe_rates import SCORES_NEEDED, ProbeRates

DIMENSIONS, PROBES = 40, 600


class World:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def people(self, cohort, count):
        """The minority lies apart, and a fifth closer together, as dlib puts Asian faces."""
        faces = self.random.normal(size=(count, DIMENSIONS))
        return faces if cohort == "majority" else 0.8 * faces + 0.8

    def photos(self, people):
        return people + self.random.normal(0, 0.3, people.shape)


def scores(probes, gallery):
    return 2 * probes @ gallery.T - (probes**2).sum(axis=1)[:, None] - (gallery**2).sum(axis=1)


def searches(gallery, probes):
    own = np.sort(scores(gallery[:500], gallery))[:, -2:-12:-1]
    model = ImpostorModel.fit(closeness(0, own), len(gallery) - 1)
    for found in scores(probes, gallery):
        best = np.sort(found)[::-1][: SCORES_NEEDED + 1]
        yield ProbeRates.of(model, 0, best, len(gallery)), best, found.argmax()


def gallery_of(world, size, minority):
    people = np.vstack(
        [world.people("minority", minority), world.people("majority", size - minority)]
    )
    people = world.random.permutation(people)
    return people, world.photos(people)


GALLERIES = [(20, 1), (20, 2), (100, 2), (100, 50), (1000, 1), (1000, 4), (1000, 15), (4000, 400)]


@pytest.mark.parametrize("cohort", ["majority", "minority"])
@pytest.mark.parametrize(("size", "minority"), GALLERIES)
def test_a_stranger_stands_out_in_one_search_of_twenty_at_most(size, minority, cohort):
    alarms, rare = [], []
    for seed in range(3):
        world = World(seed)
        _, gallery = gallery_of(world, size, minority)
        for rates, best, _ in searches(gallery, world.photos(world.people(cohort, PROBES // 3))):
            alarms.append(rates.standing_out > 0)
            rare.append(sum(rates.in_search(it).fmr.value <= 1 / 500 for it in best[:12]))
    assert np.mean(alarms) <= 0.06
    assert np.mean(rare) / (size / 500) <= 1.5


@pytest.mark.parametrize(("size", "minority"), [(20, 0), (450, 150), (1000, 15)])
def test_caution_is_not_the_whole_answer(size, minority):
    world = World(0)
    people, gallery = gallery_of(world, size, minority)
    found = searches(gallery, world.photos(people[:300]))
    assert np.mean([r.standing_out == 1 and row == n for n, (r, _, row) in enumerate(found)]) > 0.85


@pytest.mark.parametrize("records", [2, 3, 6])
def test_a_persons_several_records_stand_out_together(records):
    world = World(0)
    people, gallery = gallery_of(world, 500, 0)
    repeated, probes = people[: 100 // (records - 1)], world.photos(people[: 100 // (records - 1)])
    alone = np.mean([rates.standing_out == 1 for rates, *_ in searches(gallery, probes)])
    gallery = np.vstack([gallery, *(world.photos(repeated) for _ in range(records - 1))])
    gallery = world.random.permutation(gallery)
    together = np.mean([rates.standing_out == records for rates, *_ in searches(gallery, probes)])
    assert together >= alone - 0.05 > 0.8


@pytest.mark.parametrize("cohort", ["majority", "minority"])
@pytest.mark.parametrize(("size", "minority"), [(100, 0), (500, 0), (500, 12), (2000, 700)])
def test_a_pairs_rate_holds_among_strangers_of_the_probes_own_cohort(size, minority, cohort):
    world = World(0)
    _, gallery = gallery_of(world, size, minority)
    people = world.people(cohort, 150)
    probes, strangers = world.photos(people), world.photos(world.people(cohort, 300))
    pairs, mates = scores(probes, strangers), scores(probes, world.photos(people)).diagonal()
    rated = [rates for rates, *_ in searches(gallery, probes)]
    stated = np.array([rates.cohort_share(row) for rates, row in zip(rated, pairs, strict=True)])
    for rate in (0.1, 0.01):
        assert np.mean(stated <= rate) <= 2 * rate
    if cohort == "majority":
        found = [rates.of_pair(it).value <= 0.01 for rates, it in zip(rated, mates, strict=True)]
        assert np.mean(found) > 0.8
