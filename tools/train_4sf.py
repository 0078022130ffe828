"""Build the shipped `4sf` and `4sf-paper` models: python -m tools.train_4sf LFW_FOLDER"""

import argparse
import itertools
import shutil
import tempfile
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.utils.extmath import randomized_svd

from facetool import Workspace
from facetool.features.mlbp import BASIS_KIND, SHIPPED_BASIS, mlbp_patches
from facetool.imaging.decode import read_photo
from facetool.imaging.detector import EmbeddedDetector
from facetool.imaging.face import NoFaceError, choose_face
from facetool.intake.manifest import read_manifest
from facetool.modelfile import save_model
from facetool.models.training import TrainingOptions
from facetool.shipped import MODELS
from tools.photo_conditions import CONDITIONS

PATCH_COMPONENTS = 48
NUISANCE_DIRECTIONS = 8
DIMENSIONS = 512
TEMPLATE_RANGE = 5.0  # standard deviations that int8 spans on either side
SOURCE = "LFW (news photos)"
CREDIT = (
    "Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, 2007), training split; "
    "gender labels by Afifi and Abdelhamed, 2017"
)


def build_basis(manifest: Path, destination: Path) -> None:
    """Learn the basis from the photos alone: it sees neither identities nor cohorts."""
    faces, changes, subjects = _measure(manifest)
    mean = faces.mean(axis=0)
    faces -= mean
    pca = PCA(PATCH_COMPONENTS, svd_solver="covariance_eigh")
    by_patch = faces.transpose(1, 0, 2)  # (patches, photos, bins)
    patch_axes = np.array([pca.fit(patch).components_.T for patch in by_patch], np.float16)
    components, changes = (
        np.hstack(patches.transpose(1, 0, 2) @ patch_axes.astype(np.float32))
        for patches in (faces, changes)
    )
    # Two strangers look alike to LBP when both photos are sharp, or both blurred. So the basis
    # leaves out the directions in which a change of camera moves a face furthest.
    nuisance = randomized_svd(changes, NUISANCE_DIRECTIONS, random_state=0)[2]
    components -= components @ nuisance.T @ nuisance
    _, singular_values, axes = randomized_svd(
        components, DIMENSIONS, n_oversamples=128, n_iter=4, random_state=0
    )
    axis_scale = np.abs(axes).max(axis=1) / 127
    arrays = {
        "mean": mean,
        "patch_axes": patch_axes,
        "axes": np.rint(axes / axis_scale[:, None]).astype(np.int8),
        "axis_scale": axis_scale,
        "step": (singular_values / len(faces) ** 0.5 * TEMPLATE_RANGE / 127).astype(np.float32),
    }
    card = {"training_data": CREDIT, "subjects": subjects, "photos": len(faces)}
    save_model(destination, BASIS_KIND, arrays, card)


def _measure(manifest: Path) -> tuple[np.ndarray, np.ndarray, int]:
    """Each face's patches, how another camera changes them, and the number of subjects."""
    detector, random = EmbeddedDetector(), np.random.default_rng(0)
    faces, changes, subjects = [], [], set()
    for record, condition in zip(read_manifest(manifest), itertools.cycle(CONDITIONS)):
        photo = read_photo(record.path)
        try:
            face = choose_face(detector.find(photo.pixels), "central", photo)
        except NoFaceError:
            continue
        faces.append(mlbp_patches(photo.pixels, face))
        changes.append(mlbp_patches(condition(photo.pixels, face, random), face) - faces[-1])
        subjects.add(record.subject)
    return np.array(faces), np.array(changes), len(subjects)


def build_matchers(manifest: Path, family: str, cohorts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
        options = TrainingOptions(cohorts, source=SOURCE, credit=CREDIT)
        workspace.train(manifest, features=family, face="central", options=options)
        shutil.rmtree(MODELS / family, ignore_errors=True)
        shutil.copytree(
            str(workspace.models.sets.folder_of(workspace.models.pipeline(family).extractor)),
            MODELS / family,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path, help="the folder that holds train.csv")
    manifest = parser.parse_args().lfw / "train.csv"
    build_basis(manifest, SHIPPED_BASIS)
    build_matchers(manifest, "4sf", ["female", "male"])
    build_matchers(manifest, "4sf-paper", [])


if __name__ == "__main__":
    main()
