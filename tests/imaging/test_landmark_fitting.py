import numpy as np

from tools.landmark_fitting import fit_classifier, fit_regressor

FEATURES = np.random.default_rng(0).random((3000, 6), np.float32)


def test_the_regressor_learns_a_curve_and_repeats_itself():
    offsets = np.abs(FEATURES - 0.5) @ np.random.default_rng(1).normal(size=(6, 10))
    first, second = (
        fit_regressor(FEATURES[500:], offsets[500:], 40, np.random.default_rng(2)) for _ in range(2)
    )
    assert np.std(first(FEATURES[:500]) - offsets[:500]) < 0.3 * offsets.std(axis=0).mean()
    np.testing.assert_array_equal(first(FEATURES), second(FEATURES))


def test_the_classifier_learns_what_no_line_separates():
    labels = (FEATURES[:, 0] > 0.5) ^ (FEATURES[:, 1] > 0.5)
    network = fit_classifier(FEATURES[500:], labels[500:], 30, np.random.default_rng(2))
    assert np.mean((network(FEATURES[:500])[:, 0] > 0) == labels[:500]) > 0.9
