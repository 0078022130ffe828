"""Open an ONNX model on one thread, with onnxruntime's telemetry off."""

import os
from typing import Any

from facetool.imaging.onnx_tuning import tuned


def open_session(model: bytes) -> Any:
    """Return an onnxruntime InferenceSession, which several threads may run at once."""
    # onnxruntime reads this as it is imported, so nothing else in facetool may import it.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Enrolment runs one process a core.
    options.intra_op_num_threads = 1
    # Errors arrive as exceptions, and SFace's file draws a page of harmless warnings.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        tuned(model), options, providers=["CPUExecutionProvider"], enable_fallback=0
    )
