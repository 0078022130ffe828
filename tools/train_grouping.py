"""Build what `dlib` groups by: python -m tools.train_grouping LFW_FOLDER YUNET_FILE"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from sklearn.neighbors import NearestNeighbors

from benchmarks.peer_face_recognition import models_folder
from facetool import Workspace
from facetool.extraction.datasets import read_dataset
from facetool.features.extractor import quantise
from facetool.groups.clustering.background import BACKGROUND_KIND
from facetool.intake.manifest import read_manifest
from facetool.job import Job
from facetool.matching.learners import WHITENING
from facetool.matching.subspaces import Scatter, fit_projection
from facetool.modelfile import save_model
from facetool.shipped import MODELS
from tools.train_4sf import CREDIT

FACES, NEIGHBOURS = 2000, 24
# Neighbours are chosen for being alike, so they vary less than people do. With this, held-out faces
# lie about as near to the made-up people as to real ones.
WIDENING = 1.1
RIDGE = 3


def made_up_people(people: np.ndarray) -> np.ndarray:
    """Each is drawn from the normal distribution of one real face's neighbourhood.

    So they crowd where real faces do, and no person's template ships.
    """
    random, faces = np.random.default_rng(0), people.astype(np.float32)
    seeds = faces[random.permutation(len(faces))[:FACES]]
    neighbourhoods = faces[NearestNeighbors().fit(faces).kneighbors(seeds, NEIGHBOURS)[1]]
    means = neighbourhoods.mean(axis=1)
    weights = random.normal(0, WIDENING / np.sqrt(NEIGHBOURS - 1), neighbourhoods.shape[:2])
    drawn = means + np.einsum("nk,nkd->nd", weights, neighbourhoods - means[:, None])
    return quantise(drawn, np.ones(1))


def whitening(faces: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """The projection that shrinks the directions in which one person's photos differ most."""
    alike = np.ones((2, subjects.max() + 1))
    return fit_projection(
        Scatter(faces, subjects), alike, np.ones(faces.shape[1]), RIDGE, WHITENING, 0
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path, help="the folder that holds train.csv")
    parser.add_argument("yunet", type=Path, help="the detector's file")
    arguments = parser.parse_args()
    records = read_manifest(arguments.lfw / "train.csv")
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
        workspace.models.add(models_folder())
        workspace.models.add(arguments.yunet)
        pipeline = workspace.models.pipeline("dlib")
        data, step = read_dataset(pipeline, records, "central", Job()), pipeline.extractor.step
    labels = [record.subject for record in data.enrolled]
    _, firsts, subjects = np.unique(labels, return_index=True, return_inverse=True)
    arrays = {
        "faces": made_up_people(data.templates[firsts]),
        "projection": whitening(data.templates * step, subjects),
    }
    card = {
        "description": "For grouping: dlib templates of people who do not exist, and a projection",
        "training_data": CREDIT,
    }
    save_model(MODELS / "dlib-grouping", BACKGROUND_KIND, arrays, card)


if __name__ == "__main__":
    main()
