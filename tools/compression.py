"""Pass a picture through a lossy codec, and measure what that did to a face."""

from fractions import Fraction

import av
import cv2
import numpy as np

from facetool.imaging.flaw_model import detail_crop


def through_jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))


def through_h264(pixels: np.ndarray, quantiser: int) -> np.ndarray:
    """As a key frame. The quantiser runs from 1, the best, to 51."""
    options = {"qp": str(quantiser), "preset": "veryfast", "x264-params": "ipratio=1"}
    return _through_video(pixels, "libx264", "h264", options)


def through_mpeg4(pixels: np.ndarray, quantiser: int) -> np.ndarray:
    """As a key frame. The quantiser runs from 2, the best, to 31."""
    return _through_video(
        pixels, "mpeg4", "mpeg4", {"qmin": str(quantiser), "qmax": str(quantiser)}
    )


def _through_video(
    pixels: np.ndarray, encoder_name: str, decoder_name: str, options: dict[str, str]
) -> np.ndarray:
    height, width = pixels.shape[:2]
    even = cv2.copyMakeBorder(pixels, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    encoder, decoder = (
        av.CodecContext.create(encoder_name, "w"),
        av.CodecContext.create(decoder_name, "r"),
    )
    assert isinstance(encoder, av.VideoCodecContext) and isinstance(decoder, av.VideoCodecContext)
    encoder.height, encoder.width = even.shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.options = "yuv420p", Fraction(1, 25), options
    encoder.thread_count = decoder.thread_count = 1
    planes = cv2.cvtColor(even, cv2.COLOR_RGB2YUV_I420).astype(np.uint8)
    packets = encoder.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")) + encoder.encode(None)
    (frame,) = (frame for packet in [*packets, None] for frame in decoder.decode(packet))
    return cv2.cvtColor(frame.to_ndarray(), cv2.COLOR_YUV2RGB_I420)[:height, :width]


def damage(original: np.ndarray, compressed: np.ndarray, points: np.ndarray) -> float:
    """The error in the face's features, as a share of their contrast. Fine grain is not counted."""

    def features(pixels: np.ndarray) -> np.ndarray:
        grey = cv2.cvtColor(detail_crop(pixels, points).astype(np.float32), cv2.COLOR_RGB2GRAY)
        return cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 4)

    before = features(original)
    return float(np.std(features(compressed) - before) / (np.std(before) + 0.5))
