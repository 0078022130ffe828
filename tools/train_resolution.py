"""Train the network that estimates a face's effective resolution, on LFW's training photos.

python -m tools.train_resolution LFW_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from facetool.imaging import resolution
from facetool.imaging.chip import Chip
from facetool.imaging.decode import read_photo
from facetool.imaging.detector import EmbeddedDetector
from facetool.imaging.face import choose_face
from facetool.imaging.variation import filmed, misplaced
from facetool.intake.manifest import read_manifest
from facetool.modelfile import save_model

_VARIANTS, _HELD_OUT_SHARE = 14, 0.1
_CREDIT = "Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, 2007), training split"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path, metavar="LFW_FOLDER")
    records = {it.subject: it for it in read_manifest(parser.parse_args().lfw / "train.csv")}
    examples = [it for n, record in enumerate(records.values()) for it in _examples(record.path, n)]
    inputs, targets = (np.array(it) for it in zip(*examples, strict=True))
    split = int(len(inputs) * (1 - _HELD_OUT_SHARE))
    scaler = StandardScaler().fit(inputs[:split])
    network = MLPRegressor(hidden_layer_sizes=(64, 32), early_stopping=True, random_state=0)
    network.fit(scaler.transform(inputs[:split]), targets[:split])
    error = float(np.std(network.predict(scaler.transform(inputs[split:])) - targets[split:]))

    weights, biases = list(network.coefs_), list(network.intercepts_)
    weights[0] = weights[0] / scaler.scale_[:, None]
    biases[0] = biases[0] - scaler.mean_ @ weights[0]
    arrays = {f"weights.{n}": it.astype(np.float32) for n, it in enumerate(weights)}
    arrays |= {f"biases.{n}": it.astype(np.float32) for n, it in enumerate(biases)}
    card = {"credit": _CREDIT, "subjects": len(records), "held_out_log_error": round(error, 3)}
    save_model(resolution.SHIPPED, resolution.KIND, arrays, card)
    print(card)


def _examples(path: Path, seed: int) -> list[tuple[np.ndarray, float]]:
    """The photo itself counts several times, as most probes that are this large are sound."""
    photo, luck = read_photo(path), np.random.default_rng(seed)
    if not (faces := EmbeddedDetector().find(photo.pixels)):
        return []
    face = choose_face(faces, "central", photo)
    own = min(resolution.pixel_size(face), resolution.HIGHEST)
    examples = [(resolution.features(photo.pixels, face), np.log(own))] * 3
    chip = Chip.cut(photo.pixels, face.points)
    for number, captured in enumerate(np.exp(luck.uniform(np.log(8), np.log(36), _VARIANTS))):
        still = misplaced(filmed(chip, captured, luck), captured, luck)
        if number % 2:  # Enlarged on export, so that its size says nothing.
            still = Chip.cut(still.pixels, still.points)
        examples.append((resolution.features(still.pixels, still.face), np.log(captured)))
    return examples


if __name__ == "__main__":
    main()
