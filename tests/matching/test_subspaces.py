import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from facetool.matching.cohorts import shrunk_weights
from facetool.matching.paper_4sf import PaperScorer, lda, patch_pca
from facetool.matching.scorer import score_all_pairs
from facetool.matching.subspaces import Scatter, discriminant_metric


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    subjects = random.permutation(np.repeat(np.arange(80), 3))
    vectors = (random.normal(size=(80, 10)) * np.arange(1, 11))[subjects]
    return (vectors + random.normal(size=(240, 10)) @ random.normal(size=(10, 10))).astype(
        "f"
    ), subjects


def test_patch_pca_keeps_what_scikit_learn_keeps_for_98_percent():
    patches = np.random.default_rng(0).normal(size=(300, 3, 20)) * 0.7 ** np.arange(20) * 30
    patches[:, 1] = patches[:, 1, ::-1] + np.random.default_rng(1).normal(0, 3, (300, 20))
    patches = patches.clip(-127, 127).astype("i1")
    mean, axes, spectrum = patch_pca(patches, np.ones(300))
    for n in range(3):
        theirs = PCA(0.98, svd_solver="full").fit(patches[:, n].astype(float))
        kept = theirs.n_components_
        assert np.count_nonzero(spectrum[n]) == kept
        np.testing.assert_allclose(mean[n], theirs.mean_, atol=1e-4)
        np.testing.assert_allclose(
            spectrum[n, :kept], theirs.explained_variance_ * 299 / 300, rtol=1e-3
        )
        assert subspace_angles(axes[n, :, :kept], theirs.components_.T).max() < 1e-3


def test_lda_gives_scikit_learns_distances(people):
    vectors, subjects = people
    scatter, weights = Scatter(vectors, subjects), np.ones(80)
    ours = vectors @ lda(scatter.within(weights), scatter.between(weights), 4)
    theirs = LinearDiscriminantAnalysis(solver="eigen", n_components=4).fit_transform(
        vectors.astype(float), subjects
    )
    # scikit-learn divides the scatter by the photos, where this divides by its degrees of freedom.
    np.testing.assert_allclose(
        cdist(ours, ours) * 1.5**0.5, cdist(theirs, theirs), rtol=1e-4, atol=1e-3
    )


def test_the_closed_form_metric_weighs_scikit_learns_lda_directions(people):
    vectors, subjects = people
    scatter, weights = Scatter(vectors, subjects), np.ones(80)
    directions = (
        LinearDiscriminantAnalysis(solver="eigen").fit(vectors.astype(float), subjects).scalings_
        / 1.5**0.5
    )
    eigenvalues = np.var(scatter.means @ directions, axis=0)
    expected = directions * (1 - 0.8 / (1 + eigenvalues)) @ directions.T
    found = discriminant_metric(scatter.within(weights), scatter.between(weights), 0.2)
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=1e-3)


def test_shrinking_blends_the_cohorts_mean_and_scatter_with_the_balanced_ones(people):
    scatter, members = Scatter(*people), np.arange(80) < 20
    blend = shrunk_weights(np.ones(80), members, 0.25)
    for measure in (scatter.mean, scatter.within):
        expected = 0.25 * measure(members * 1.0) + 0.75 * measure(np.ones(80))
        np.testing.assert_allclose(measure(blend), expected, atol=1e-4)


def test_the_papers_score_is_the_negated_sum_of_distances_over_subspaces():
    random = np.random.default_rng(0)
    mean, axes = random.normal(size=(3, 4)).astype("f"), random.normal(size=(5, 4)).astype("f")
    patch_of_axis, sampled = np.array([0, 0, 2, 2, 2]), np.array([[0, 2, 3], [1, 4, 2]])
    directions = random.normal(size=(2, 3, 2)).astype("f")
    faces = random.integers(0, 30, (6, 12), dtype="i1")
    scorer = PaperScorer(mean, patch_of_axis, axes, sampled, directions, np.array([0, 1], "f"))
    components = ((faces.reshape(6, 3, 4) - mean)[:, patch_of_axis] * axes).sum(axis=2)
    outputs = [components[:, rows] @ each for rows, each in zip(sampled, directions, strict=True)]
    expected = -sum(cdist(output, output) for output in outputs)
    np.testing.assert_allclose(score_all_pairs(scorer, faces), expected, atol=0.2)
