"""Train resources/models/flaws, which notices coverings, squeezing and compression.

python -m tools.train_flaws DATA_FOLDER YUNET_FILE
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from facetool.imaging.convnet import ConvNet
from facetool.imaging.detector import EmbeddedDetector
from facetool.imaging.flaw_model import MODEL_KIND, MODEL_STEM, FlawModel, standardised
from facetool.imaging.yunet import YuNetDetector
from facetool.modelfile import save_model
from tools.convnet_fitting import fit, untrained
from tools.flaw_examples import Example, Source, make_examples, read_sources
from tools.train_landmarks import is_held_out

SEED = 0
ROUNDS, EXAMPLES_A_ROUND = 2, 40_000
HEAD_LAYERS = ((4, 2, 16), (3, 2, 32), (3, 2, 48), (3, 1, 64), (5, 1, 96), (1, 1, 3))
HEAD_STEPS = 5500
DETAIL_LAYERS = ((4, 2, 16), (3, 2, 32), (3, 2, 48), (3, 1, 48), (1, 1, 1))
DETAIL_STEPS = 3000
CREDIT = (
    "Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, 2007), train.csv, with "
    "drawn coverings and simulated cameras. Its real coverings are model-labelled."
)


def train_head(examples: Sequence[Example], steps: int) -> ConvNet:
    def gradient(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Cross-entropy for the coverings, and a loss for the stretch that forgives outliers."""
        coverings = (1 + np.tanh(outputs[:, :2] / 2)) / 2 - targets[:, :2]
        stretch = np.clip(8 * (outputs[:, 2] - targets[:, 2]), -1, 1)
        return np.column_stack([np.nan_to_num(coverings), stretch])

    rng = np.random.default_rng([SEED, 1])
    targets = np.array([(it.mouth, it.eyes, it.log_stretch) for it in examples])
    network, crops = untrained(HEAD_LAYERS, rng), [it.head for it in examples]
    fit(network, lambda count: _drawn(crops, targets, count, 2, rng), gradient, steps)
    return network


def train_detail(examples: Sequence[Example], steps: int) -> ConvNet:
    rng = np.random.default_rng([SEED, 2])
    targets = np.array([[it.log_damage] for it in examples])
    network, crops = untrained(DETAIL_LAYERS, rng), [it.detail for it in examples]
    network.biases[-1][:] = targets.mean()
    fit(
        network,
        lambda count: _drawn(crops, targets, count, 1, rng),
        lambda outputs, wanted: np.clip(outputs - wanted, -0.4, 0.4),
        steps,
    )
    return network


def _drawn(
    crops: Sequence[np.ndarray],
    targets: np.ndarray,
    count: int,
    most_shift: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Some examples, shifted and half of them mirrored, so that none is learned by heart."""
    chosen, images = rng.integers(len(crops), size=count), []
    shifts = rng.integers(2 * most_shift + 1, size=(count, 2)).tolist()
    for place, (number, (x, y)) in enumerate(zip(chosen, shifts, strict=True)):
        crop, side = crops[number], len(crops[number])
        padded = cv2.copyMakeBorder(crop, *(most_shift,) * 4, cv2.BORDER_REPLICATE)
        crop = padded[y : y + side, x : x + side]
        images.append(standardised(cv2.flip(crop, 1) if place % 2 else crop))
    return np.array(images), targets[chosen]


def save(stem: Path, model: FlawModel, sources: Sequence[Source]) -> None:
    card = {
        "description": "Convolutional estimates of covered mouth and eyes, stretch and compression",
        "training_data": CREDIT,
        "training_images": len(sources),
        "training_subjects": len({source.subject for source in sources}),
        "seed": SEED,
        "held_out_method": "An eighth of train.csv's subjects. The manual has the error rates",
    }
    print(save_model(stem, MODEL_KIND, model.to_arrays(), card).card)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds lfw/")
    parser.add_argument("yunet", type=Path, help="face_detection_yunet_2023mar.onnx")
    parser.add_argument("--out", type=Path, default=MODEL_STEM, help="the path without a suffix")
    arguments = parser.parse_args()
    # Sums split over threads round differently, and the model would not be reproduced.
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        detectors = EmbeddedDetector(), YuNetDetector(arguments.yunet)
        everyone = read_sources(arguments.data / "lfw", detectors[1])
        sources = [source for source in everyone if not is_held_out(source.subject)]
        examples = []
        for number in range(ROUNDS):
            rng = np.random.default_rng([SEED, 0, number])
            examples += make_examples(sources, detectors, EXAMPLES_A_ROUND, rng)
            print(f"{len(examples)} examples made", flush=True)
        model = FlawModel(train_head(examples, HEAD_STEPS), train_detail(examples, DETAIL_STEPS))
        save(arguments.out, model, sources)


if __name__ == "__main__":
    main()
