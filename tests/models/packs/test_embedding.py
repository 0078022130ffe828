import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from facetool.extraction.request import Request
from facetool.features.embedding import EmbeddingSettings, OnnxEmbedding
from facetool.imaging.decode import read_photo
from facetool.imaging.detector import EmbeddedDetector
from facetool.job import Job
from facetool.models.packs import catalogue
from tests.faces import FACES
from tests.models.packs.small_models import small_model

MODEL = small_model().SerializeToString()
CROP = np.random.default_rng(0).integers(0, 256, (112, 112, 3), np.uint8)


@pytest.fixture(scope="module")
def paths(shared):
    """Twelve people, each neutral and then smiling."""
    with (shared / "data/london/frontal.csv").open() as file:
        return [shared / "data/london" / row["path"] for row in csv.DictReader(file)][:24]


@pytest.fixture(scope="module")
def located(paths, real_packs):
    detector = real_packs.detector()
    return [(pixels := read_photo(path).pixels, detector.find(pixels)[0]) for path in paths]


@pytest.fixture(scope="module")
def resnet(real_packs):
    return real_packs.extractor("dlib")


def test_sface_is_aligned_and_fed_as_opencv_does_it(shared, real_packs, tmp_path):
    (tmp_path / "small.onnx").write_bytes(MODEL)
    oracle = cv2.FaceRecognizerSF.create(str(tmp_path / "small.onnx"), "")
    extractor = OnnxEmbedding("sface", MODEL, catalogue.SFACE.settings)
    pixels = read_photo(shared / "data/lfw/images/s001bc1b5_01.jpg").pixels
    (face,) = real_packs.detector().find(pixels)
    row = np.concatenate([face.box, face.points.ravel(), [1]], dtype=np.float32)
    expected = oracle.feature(oracle.alignCrop(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), row))[0]
    expected /= np.linalg.norm(expected)

    assert np.linalg.norm(extractor.embed(pixels, face) - expected) < 0.003
    assert np.linalg.norm(extractor.template(pixels, face) * extractor.step - expected) < 0.025
    # The tolerance is tight enough to show a pixel's shift, or swapped colours.
    shifted = replace(face, points=face.points + 1)
    assert np.linalg.norm(extractor.embed(pixels, shifted) - expected) > 0.03
    assert np.linalg.norm(extractor.embed(pixels[..., ::-1].copy(), face) - expected) > 0.03


@pytest.mark.parametrize("batch", [1, "n"])
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_settings_feed_the_model_as_opencvs_blob_does(batch, layout):
    network = cv2.dnn.readNetFromONNX(np.frombuffer(MODEL, np.uint8))
    outputs = []
    for view in (CROP, CROP[:, ::-1].copy()):
        network.setInput(cv2.dnn.blobFromImage(view, 1 / 50, mean=(90, 120, 150), swapRB=True))
        outputs.append(network.forward()[0].copy())
    settings = EmbeddingSettings(
        (90, 120, 150), (50,) * 3, channels="BGR", layout=layout, metric="euclidean", mirror=True
    )
    model = small_model(batch=batch, channels_last=layout == "NHWC").SerializeToString()
    vector = OnnxEmbedding("mine", model, settings).embed_crop(CROP)
    np.testing.assert_allclose(vector, np.mean(outputs, axis=0), atol=1e-4)


def test_the_key_follows_the_weights_and_every_setting():
    usual = catalogue.ARCFACE_SETTINGS
    changes = {"mean": (0, 0, 0), "std": (1, 1, 1), "points": usual.points[::-1], "limit": 0.5}
    changes |= {"channels": "BGR", "metric": "euclidean", "mirror": True}
    variants = [(MODEL, replace(usual, **{key: value})) for key, value in changes.items()]
    variants += [(MODEL, usual), (small_model(seed=1).SerializeToString(), usual)]
    keys = [OnnxEmbedding("mine", *variant).key for variant in variants]
    assert len(set(keys)) == len(variants)
    assert OnnxEmbedding("renamed", MODEL, usual).key == keys[-2]


def test_the_converted_resnet_computes_what_dlib_does(exact_dlib, resnet, dlib_folder, located):
    import dlib

    oracle = dlib.face_recognition_model_v1(str(dlib_folder / catalogue.DLIB.file_name))
    unmirrored = OnnxEmbedding("dlib", exact_dlib, replace(resnet.settings, mirror=False))
    for picture in (located[0][0], CROP):
        crop = cv2.resize(picture, (150, 150))
        expected = oracle.compute_face_descriptor(crop)
        np.testing.assert_allclose(unmirrored.embed_crop(crop), expected, atol=1e-5)


def test_the_installed_resnet_keeps_the_exact_ones_distances(exact_dlib, resnet, located):
    exact = OnnxEmbedding("dlib", exact_dlib, resnet.settings)
    faces = [*located, *((pixels // 6, face) for pixels, face in located[:4])]
    ours, expected = (np.array([it.embed(*one) for one in faces]) for it in (resnet, exact))
    # dlib takes two photos for one person at up to 0.6.
    errors = np.linalg.norm(ours - expected, axis=1)
    assert errors[: len(located)].max() < 0.05 and errors.max() < 0.08
    assert np.sqrt(np.mean((pdist(ours) - pdist(expected)) ** 2)) < 0.008


def test_templates_lie_close_to_those_of_dlibs_own_pipeline(resnet, paths, located, shared):
    from benchmarks.peer_face_recognition import encode

    theirs = encode([*paths[:6:2], shared / "data/formats/pil_sample_cmyk.jpg"])
    ours = [resnet.template(*one) * resnet.step for one in located[:6:2]]
    # Half the distance at which dlib takes two photos for one person.
    assert np.linalg.norm(ours - theirs[:3], axis=1).max() < 0.3
    assert np.isnan(theirs[3]).all()


@pytest.mark.parametrize("embedded", [False, True])
def test_everyone_is_nearest_to_their_other_photo(resnet, located, embedded):
    if embedded:
        detector = EmbeddedDetector()
        located = [(pixels, detector.find(pixels)[0]) for pixels, _ in located]
    vectors = np.array([resnet.template(*one) * resnet.step for one in located])
    assert cdist(vectors[::2], vectors[1::2]).argmin(axis=1).tolist() == list(range(12))


def test_int8_keeps_the_distances_and_threads_change_nothing(resnet, located):
    with ThreadPoolExecutor(3) as pool:
        templates = np.array(list(pool.map(lambda one: resnet.template(*one), located)))
    exact = np.array([resnet.embed(*one) for one in located])
    assert templates.dtype == np.int8
    assert np.abs(templates * resnet.step - exact).max() < 0.501 * resnet.step[0]
    assert np.abs(pdist(templates * resnet.step) - pdist(exact)).max() < 0.01


def test_a_template_is_the_same_whatever_it_is_batched_with(workspace, dlib_folder):
    workspace.models.add(dlib_folder)
    pipeline = workspace.models.pipeline("dlib")
    requests = [Request(path) for path in sorted((FACES / "gallery").iterdir())[:11]]
    requests.insert(3, Request(FACES / "missing.jpg"))
    together = list(pipeline.read_all(requests, Job()))
    assert together.pop(3).path == str(requests.pop(3).path)
    for request, reading in zip(requests, together, strict=True):
        photo = request.photo()
        assert reading.sha256 == photo.sha256
        alone = pipeline.extractor.template(photo.pixels, reading.face)
        np.testing.assert_array_equal(reading.template, alone)
