"""The accuracy floors, on real photos, by the protocol in ../shared/tools/score.py."""

import runpy

import pytest


@pytest.fixture
def figures(shared):
    protocol = runpy.run_path(str(shared / "tools" / "score.py"))["figures"]

    def measure(workspace, name, **options):
        manifest = shared / "data" / name
        return protocol(manifest, workspace.matrix(manifest, **options).scores)

    return measure


def test_4sf_on_news_photos_is_accurate_and_even_between_women_and_men(workspace, figures):
    found = figures(workspace, "lfw/test.csv", face="central")
    assert found["failed_to_enrol"] <= 0.01
    assert found["tar@1e-3"] >= 0.48
    assert found["tar@1e-4"] >= 0.32
    assert found["rank1"] >= 0.44
    assert found["female.tar@1e-3"] >= 0.40
    assert 1 / 1.5 <= found["female.fmr@shared"] / found["male.fmr@shared"] <= 1.5


def test_4sf_on_studio_photos(workspace, figures):
    found = figures(workspace, "london/frontal.csv", matcher="4sf")
    assert (found["failed_to_enrol"], found["rank1"] >= 0.95) == (0, True)


def test_trained_dlib_on_news_photos(workspace, figures, shared, dlib_folder, yunet_file):
    for source in (dlib_folder, yunet_file):
        workspace.models.add(source)
    workspace.train(shared / "data/lfw/train.csv", features="dlib", face="central")
    found = figures(workspace, "lfw/test.csv", face="central")
    assert found["failed_to_enrol"] <= 0.001
    assert found["tar@1e-3"] >= 0.955
    assert found["tar@1e-4"] >= 0.88
    assert found["rank1"] >= 0.95
    assert 1 / 1.5 <= found["female.fmr@shared"] / found["male.fmr@shared"] <= 1.5
