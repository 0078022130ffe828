import numpy as np


def test_no_picture_contradicts_the_list(enrolled, photos, shared):
    turned = shared / "data/london/images/004_neutral_left_3quarter.jpg"
    for probe in (photos["probe"], turned):
        found = enrolled.search(probe)
        for it in found.candidates:
            assert (it.score >= found.stands_out_from) == it.stands_out
        for curve in enrolled.verify(probe, photos["probe"]).curves[:1]:
            reached = np.array(curve.scores) <= found.candidates[0].score
            assert np.array(curve.density)[reached].sum() > 0.1 * sum(curve.density)
