import subprocess
import sys

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from facetool.imaging.onnx_session import open_session
from facetool.imaging.onnx_tuning import tuned

RANDOM = np.random.default_rng(0)
PICTURES = RANDOM.normal(size=(2, 3, 18, 18)).astype(np.float32)


def prelu_model(slopes, ir_version, opset):
    """A convolution and a PReLU, with the weights listed as inputs, as older exporters do."""
    weights = {"filters": RANDOM.normal(size=(16, 3, 3, 3)), "slopes": RANDOM.normal(0, 2, slopes)}
    shapes = {"data": PICTURES.shape} | {name: it.shape for name, it in weights.items()}
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["data", "filters"], ["maps"]),
            helper.make_node("PRelu", ["maps", "slopes"], ["result"]),
        ],
        "prelu",
        [helper.make_tensor_value_info(k, TensorProto.FLOAT, v) for k, v in shapes.items()],
        [helper.make_tensor_value_info("result", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(it.astype(np.float32), name) for name, it in weights.items()],
    )
    opsets = [helper.make_opsetid("", opset)]
    return helper.make_model(graph, ir_version=ir_version, opset_imports=opsets)


def operators(model):
    return {node.op_type for node in onnx.load_model_from_string(model).graph.node}


@pytest.mark.parametrize(("ir_version", "opset"), [(3, 7), (6, 11), (8, 18)])
@pytest.mark.parametrize(
    ("slopes", "is_by_channel"),
    [((16, 1, 1), True), ((1, 16, 1, 1), True), ((1,), False), ((16,), False), ((16, 1), False)],
)
def test_a_prelu_computes_the_same_whatever_its_slopes(slopes, is_by_channel, ir_version, opset):
    model = prelu_model(slopes, ir_version, opset)
    (maps,) = ReferenceEvaluator(model).run(["maps"], {"data": PICTURES})
    expected = np.where(maps > 0, maps, maps * numpy_helper.to_array(model.graph.initializer[1]))
    (result,) = open_session(model.SerializeToString()).run(None, {"data": PICTURES})
    np.testing.assert_allclose(result, expected, atol=1e-4)
    assert ("PRelu" not in operators(tuned(model.SerializeToString()))) == is_by_channel


def test_mobilefacenet_gives_what_opencv_does_with_no_prelu_left(mobilefacenet_folder):
    path = mobilefacenet_folder / "mobilefacenet.onnx"
    face = RANDOM.uniform(-1, 1, (1, 3, 112, 112)).astype(np.float32)
    (oracle := cv2.dnn.readNetFromONNX(str(path))).setInput(face)
    (vector,) = open_session(path.read_bytes()).run(None, {"data": face})
    np.testing.assert_allclose(vector, oracle.forward(), atol=1e-4)
    assert "PRelu" not in operators(tuned(path.read_bytes()))


def test_tuning_spares_the_slow_import_and_does_not_spoil_it():
    script = (
        "import sys; from facetool.imaging.onnx_tuning import tuned;"
        "model = tuned(sys.stdin.buffer.read()); assert 'onnx' not in sys.modules;"
        "import onnx; assert onnx.load_model_from_string(model).graph.node"
    )
    model = prelu_model((16, 1, 1), 8, 13).SerializeToString()
    subprocess.run([sys.executable, "-c", script], input=model, check=True)
