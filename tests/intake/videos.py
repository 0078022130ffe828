"""Short videos made from the demo's faces."""

from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from tests.faces import FACES

SIZE = (480, 240)


def portrait(number, kind="gallery"):
    with Image.open(FACES / kind / f"D-{number:03}.jpg") as image:
        return image.convert("RGB").resize((round(200 * image.width / image.height), 200))


def scene(*placed):
    """A grey frame with each (portrait, x) on it."""
    frame = Image.new("RGB", SIZE, "grey")
    for image, x in placed:
        frame.paste(image, (x, 20))
    return np.asarray(frame)


def write_video(
    path, frames, times=None, codec="libx264", prepare=None, options=None, rate=8, muxer=None
):
    """`times` are in milliseconds, and override `rate`."""
    av = pytest.importorskip("av")
    with av.open(str(path), "w", muxer, options=options or {}) as container:
        quality = {"crf": "16"} if codec.startswith("lib") else {}
        stream = container.add_stream(codec, rate=rate, options={"g": "6"} | quality)
        coder = stream.codec_context
        coder.height, coder.width = frames[0].shape[:2]
        coder.pix_fmt, coder.bit_rate = "yuvj420p" if codec == "mjpeg" else "yuv420p", 2_000_000
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            frame.pts = times[number] if times else number
            frame.time_base = Fraction(1, 1000 if times else rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
