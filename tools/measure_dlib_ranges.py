"""Measure the ranges within which dlib's network is rounded to 8 bits, on LFW's training photos.

python -m tools.measure_dlib_ranges LFW_FOLDER DLIB_FILE
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx

from facetool.features.embedding import OnnxEmbedding
from facetool.imaging.chip import Chip
from facetool.imaging.conditions import CONDITIONS
from facetool.imaging.decode import read_photo
from facetool.imaging.detector import EmbeddedDetector
from facetool.imaging.face import choose_face
from facetool.imaging.onnx_session import open_session
from facetool.intake.manifest import read_manifest
from facetool.modelfile import save_model
from facetool.models.packs import catalogue, dlib_resnet
from facetool.models.packs.int8 import rounded_values

_SUBJECTS = 100
_CREDIT = "Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, 2007), training split"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path, metavar="LFW_FOLDER")
    parser.add_argument("dlib", type=Path, metavar="DLIB_FILE")
    arguments = parser.parse_args()
    exact = dlib_resnet.convert(arguments.dlib.read_bytes())
    assert catalogue.DLIB.settings
    extractor = OnnxEmbedding("dlib", exact, catalogue.DLIB.settings)
    model = onnx.load_model_from_string(exact)
    source, *inner = names = rounded_values(model.graph)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in inner)
    session, extremes = open_session(model.SerializeToString()), []
    for chip in _pictures(arguments.lfw):
        batch = extractor.batch([extractor.crop(chip.pixels, chip.face)])
        values = [batch, *session.run(inner, {source: batch})]
        extremes.append([(it.min(), it.max()) for it in values])
    lows, highs = np.transpose(extremes, (2, 0, 1))
    # Cutting off the rarest values would refine every step, but moves a few faces a long way.
    ranges = dict(zip(names, np.column_stack([lows.min(axis=0), highs.max(axis=0)]), strict=True))
    card = {"credit": _CREDIT, "subjects": _SUBJECTS, "pictures": len(extremes)}
    save_model(dlib_resnet.RANGES_STEM, dlib_resnet.RANGES_KIND, ranges, card)


def _pictures(lfw: Path) -> Iterator[Chip]:
    """Yield each subject's photo as it is, and as a probe in each condition."""
    records = {it.subject: it for it in read_manifest(lfw / "train.csv")}
    detector, luck = EmbeddedDetector(), np.random.default_rng(0)
    for record in list(records.values())[-_SUBJECTS:]:
        photo = read_photo(record.path)
        face = choose_face(detector.find(photo.pixels), "central", photo)
        yield (chip := Chip.cut(photo.pixels, face.points))
        yield from (it.imitate(chip, luck) for it in CONDITIONS.values() if it.imitate)


if __name__ == "__main__":
    main()
