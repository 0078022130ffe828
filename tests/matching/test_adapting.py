"""Learning and validation on Gaussian subjects, whose camera and cohorts are planted."""

import numpy as np

from facetool.gallery.ranking import Ranking
from facetool.gallery.templates import Snapshot
from facetool.gallery.together import with_photos_together
from facetool.matching.adapting import Examples, for_poor_probes
from facetool.matching.fusion import choose_families
from facetool.matching.held_out import HeldOut
from facetool.matching.scorer import FoldedScorer

WIDTH, COUNT = 32, 400
NATIVE = FoldedScorer("cosine", np.full(WIDTH, 0.05, np.float32))
EVERYONE = np.ones(COUNT, bool)


def stored(vectors):
    return np.clip(np.rint(vectors * 20), -127, 127).astype(np.int8)


def filmed(seed, noise):
    """A camera that mixes the dimensions, moves every face, and drowns half of them in noise."""
    luck, camera = np.random.default_rng(seed), np.random.default_rng(99)
    mixing = np.eye(WIDTH) * 0.6 + camera.normal(0, 0.12, (WIDTH, WIDTH))
    faces, spreads = luck.normal(size=(COUNT, WIDTH)), np.repeat([noise, noise / 4], WIDTH // 2)
    probes = (faces @ mixing + 1)[:, None] + luck.normal(size=(COUNT, 3, WIDTH)) * spreads
    return Examples(stored(faces), stored(probes), np.zeros((COUNT, 3), "u8"), np.arange(COUNT))


def rank_one(scorer, examples):
    scores = scorer.scores(examples.probes[:, 0], examples.gallery, scorer.terms(examples.gallery))
    return np.mean(scores.argmax(axis=1) == np.arange(COUNT))


def test_a_cameras_matcher_finds_people_whom_it_never_saw():
    scorer, fresh = for_poor_probes(NATIVE, filmed(0, 1.5), np.ones(COUNT)), filmed(1, 1.5)
    assert rank_one(NATIVE, fresh) < 0.4
    assert rank_one(scorer, fresh) > 0.8


def test_validation_gives_no_credit_for_memorising():
    examples = filmed(0, 1.5)
    unrelated = Examples(filmed(1, 1.5).gallery, *list(vars(examples).values())[1:])
    held_out = HeldOut.measure(
        unrelated, lambda used: for_poor_probes(NATIVE, unrelated[used], np.ones(used.sum()))
    )
    assert abs(held_out.scores.diagonal().mean()) < 0.2


def test_families_are_fused_only_where_that_gains():
    def family(seed, separation):
        noise = np.random.default_rng(seed).normal(size=(COUNT, COUNT))
        return HeldOut(noise + separation * np.eye(COUNT))

    families, gain = choose_families({"weak": family(0, 0.5), "a": family(1, 3), "b": family(2, 3)})
    assert sorted(families) == ["a", "b"] and gain.interval[0] > 0
    assert choose_families({"weak": family(0, 0.5), "a": family(1, 3)}) == (["a"], None)


def test_a_subjects_photos_together_find_more_mates_than_their_best():
    luck = np.random.default_rng(0)
    faces = luck.normal(size=(COUNT, WIDTH))
    photos = stored(np.repeat(faces, 3, axis=0) + luck.normal(0, 1.3, (3 * COUNT, WIDTH)))
    probes = stored(faces + luck.normal(0, 1, faces.shape))
    scorer = FoldedScorer("cosine", NATIVE.step, reference=stored(luck.normal(size=faces.shape)))
    snapshot = Snapshot(photos, np.arange(len(photos)) + 1, np.repeat(np.arange(COUNT) + 1, 3))
    alone = together = 0
    for mate, scores in enumerate(scorer.scores(probes, photos, scorer.terms(photos)), 1):
        ranking = Ranking(scores, snapshot)
        alone += ranking.top(1)[0].subject == mate
        together += (
            with_photos_together(ranking, scorer, probes[[mate - 1]]).top(1)[0].subject == mate
        )
    assert together > 1.15 * alone
