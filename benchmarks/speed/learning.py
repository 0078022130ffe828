"""Learning a family's matchers from the gallery, with a small and a large network."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from benchmarks.speed.timing import compare
from facetool import Job, Workspace
from facetool.extraction.index import Index
from facetool.imaging.conditions import GOOD, SMALL
from facetool.intake.manifest import read_manifest
from facetool.models.from_gallery import MOST_SUBJECTS, learn
from tools.small_model import write_model

# Each stage's channels and residual blocks.
_RESNET_50 = ((64, 3), (128, 4), (256, 14), (512, 3))


def run(data: Path, yunet: Path, network: Path, scratch: Path, sample: int = MOST_SUBJECTS) -> None:
    """The small network also learns from a gallery of all LFW, which is larger than the sample."""
    lfw = data / "lfw"
    firsts = list({it.subject: it for it in read_manifest(lfw / "train.csv")}.values())[:sample]
    rows = (f"{it.path},{it.subject},{it.tags.gender or ''}\n" for it in firsts)
    (sampled := scratch / "sample.csv").write_text("path,subject,gender\n" + "".join(rows))
    large = write_model(scratch / "large", "resnet50", _resnet_50())
    galleries = {network: ([sampled], [lfw / "train.csv", lfw / "test.csv"]), large: ([sampled],)}
    for model, additions in galleries.items():
        with Workspace(scratch / f"learning-{model.stem}") as workspace:
            for source in (yunet, model):
                workspace.models.add(source)
            for manifests in additions:
                for manifest in manifests:
                    workspace.enroll(manifest, face="central")
                _time_learning(workspace)


def _time_learning(workspace: Workspace) -> None:
    index = Index(workspace.gallery, workspace.models.pipeline())
    family, subjects = index.pipeline.family, workspace.gallery.counts()[0]
    for condition in (GOOD, SMALL[14]):
        what = f"Learn `{family}` for {condition.words}, from {subjects:,} subjects"
        compare(what, partial(learn, workspace.models.sets, [index], condition, Job()), {}, 1)


def _resnet_50() -> ModelProto:
    """The layers of InsightFace's `w600k_r50`, with random weights: only its time matters here."""
    random, nodes, weights = np.random.default_rng(0), list[Any](), list[TensorProto]()

    def node(operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [it if isinstance(it, str) else constant(it) for it in inputs]
        nodes.append(helper.make_node(operator, names, [f"value{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def constant(array: np.ndarray) -> str:
        weights.append(numpy_helper.from_array(array.astype(np.float32), f"weight{len(weights)}"))
        return weights[-1].name

    def convolve(source: str, before: int, after: int, side: int, stride: int = 1) -> str:
        filters = random.normal(0, 0.7 / (side * before**0.5), (after, before, side, side))
        return node("Conv", source, filters, strides=[stride] * 2, pads=[side // 2] * 4)

    def activate(source: str, channels: int) -> str:
        return node("PRelu", source, np.full((channels, 1, 1), 0.25))

    value, before = activate(convolve("faces", 3, 64, 3), 64), 64
    for channels, blocks in _RESNET_50:
        for stride in (2, *[1] * (blocks - 1)):
            ones, zeros = np.ones(before), np.zeros(before)
            inner = node("BatchNormalization", value, ones, zeros, zeros, ones)
            inner = activate(convolve(inner, before, channels, 3), channels)
            shortcut = convolve(value, before, channels, 1, stride) if stride > 1 else value
            value = node("Add", convolve(inner, channels, channels, 3, stride), shortcut)
            before = channels
    result = node("MatMul", node("Flatten", value), random.normal(size=(512 * 7 * 7, 512)))
    faces = helper.make_tensor_value_info("faces", TensorProto.FLOAT, ["n", 3, 112, 112])
    vectors = helper.make_tensor_value_info(result, TensorProto.FLOAT, ["n", 512])
    graph = helper.make_graph(nodes, "resnet50", [faces], [vectors], weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
