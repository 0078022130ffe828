"""Fitting the paper's 4SF, beside the same steps with scikit-learn's PCA and LDA."""

from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

from benchmarks.speed.timing import Work, compare
from facetool import Job, Workspace
from facetool.extraction.datasets import read_dataset
from facetool.features.paper import LBP_PATCH_BINS
from facetool.intake.manifest import read_manifest
from facetool.matching import paper_4sf
from facetool.matching.cohorts import Population
from facetool.matching.training import train_matchers
from facetool.tags import EVERYONE, NO_TAGS
from tests.faces import FACES


def run(people: int, scratch: Path) -> None:
    with Workspace(scratch / "training") as workspace:
        pipeline = workspace.models.pipeline("4sf-paper")
        real = read_dataset(pipeline, read_manifest(FACES / "train.csv"), None, Job()).templates
    templates, subjects = _composites(real, people), np.arange(2 * people) // 2
    population = Population(subjects.astype(str).tolist(), [NO_TAGS] * len(subjects))
    learner = paper_4sf.PaperLearner(pipeline.extractor, templates, population, 0)

    @threadpool_limits.wrap(1, "blas")  # As in `train_matchers`.
    def fit() -> None:
        learner.fit(EVERYONE, np.ones(people, bool), learner.balanced_settings()[0], False)

    what = f"`4sf-paper`, {people:,} subjects x 2"
    peer: dict[str, Work] = {"scikit-learn": lambda: _with_scikit_learn(templates, subjects)}
    compare(f"Fit {what}", fit, peer, rounds=1)
    validated = f"Train {what}, with four validation folds"
    compare(validated, lambda: train_matchers(learner, "synthetic", Job()), {}, rounds=1)


def _composites(real: np.ndarray, people: int) -> np.ndarray:
    """Each subject takes every patch from another of the demo's people, who have two photos."""
    pairs = real[: len(real) // 2 * 2].reshape(
        -1, 2, real.shape[1] // LBP_PATCH_BINS, LBP_PATCH_BINS
    )
    patches = np.arange(pairs.shape[2])
    donors = np.random.default_rng(0).integers(len(pairs), size=(people, 1, len(patches)))
    return pairs[donors, np.arange(2)[:, None], patches].reshape(2 * people, -1)


def _with_scikit_learn(templates: np.ndarray, subjects: np.ndarray) -> None:
    """With its fastest solvers for this shape."""
    patches = templates.reshape(len(templates), -1, LBP_PATCH_BINS).transpose(1, 0, 2)
    fitted = [
        PCA(paper_4sf.KEPT_VARIANCE, svd_solver="covariance_eigh").fit(patch.astype(np.float32))
        for patch in patches
    ]
    spectrum = np.concatenate([pca.explained_variance_ for pca in fitted]).astype(float)
    components = np.hstack(
        [
            pca.transform(patch.astype(np.float32))
            for pca, patch in zip(fitted, patches, strict=True)
        ]
    )
    random = np.random.default_rng(0)
    for _ in range(paper_4sf.SUBSPACES):
        drawn = random.choice(
            len(spectrum), paper_4sf.SAMPLED_COMPONENTS, False, spectrum / spectrum.sum()
        )
        bagged = (random.random(subjects.max() + 1) < paper_4sf.BAGGED_SHARE)[subjects]
        lda = LinearDiscriminantAnalysis(n_components=paper_4sf.DISCRIMINANTS)
        lda.fit(components[np.ix_(bagged, drawn)], subjects[bagged])
