import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from facetool.errors import FileError
from facetool.intake import video
from facetool.intake.video import frame_at, sample_frames, timestamp
from tests.intake.videos import portrait, scene, write_video

av = pytest.importorskip("av")


def numbered(count):
    """Frames whose brightness is their number, with some noise to give the file a size."""
    noise = np.random.default_rng(0).integers(-4, 5, (count, 48, 64, 1))
    return list((10 + 5 * np.arange(count)[:, None, None, None] + noise).repeat(3, 3).astype("u1"))


def number_of(pixels):
    return round((pixels.mean() - 10) / 5)


def sampled(path):
    return list(sample_frames(path, lambda: None))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *((f"a.{ending}", "libx264") for ending in ("mp4", "mov", "mkv", "ts", "flv", "avi")),
        *(("a.h264", "libx264"), ("a.h265", "libx265"), ("a.mjpeg", "mjpeg")),
        *(("a.asf", "libx264"), ("a.m2v", "mpeg2video"), ("a.mxf", "mpeg2video")),
        *(("a.avi", "mpeg4"), ("a.webm", "libvpx-vp9"), ("a.wmv", "wmv2")),
    ],
)
def test_each_container_gives_the_right_frames_and_gives_them_again(tmp_path, name, codec):
    path = write_video(tmp_path / name, numbered(40), codec=codec, rate=25)
    samples = sampled(path)
    assert [number_of(pixels) for _, pixels in samples] == [0, 7, 13, 19, 25, 32, 38]
    for moment, pixels in samples:
        assert moment.number == number_of(pixels)
        assert moment.seconds == pytest.approx(moment.number / 25)
        assert np.array_equal(frame_at(path, moment, lambda: None), pixels)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_frame_rate_keeps_exact_times(tmp_path, name):
    times = [0, 10, 20, 333, 340, 2001, 2002, 7777]
    samples = sampled(write_video(tmp_path / name, numbered(8), times))
    assert [number_of(pixels) for _, pixels in samples] == [0, 3, 5, 7]
    for moment, _ in samples:
        assert moment.pts * Fraction(moment.time_base) == Fraction(times[moment.number], 1000)
    assert samples[-1][0].timestamp == "0:00:07.777"


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mpg", "mpeg2video"), ("a.mpg", "libx264"), ("a.vob", "libx264"), ("a.asf", "mpeg4")],
)
def test_frames_come_back_though_their_times_are_guessed(tmp_path, name, codec):
    def prepare(stream):
        stream.codec_context.max_b_frames = 2

    path = write_video(tmp_path / name, numbered(40), codec=codec, rate=25, prepare=prepare)
    samples = sampled(path)
    assert len(samples) == 7
    for moment, pixels in samples:
        assert moment.seconds == pytest.approx(number_of(pixels) / 25, abs=0.081)
        assert np.array_equal(frame_at(path, moment, lambda: None), pixels)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv", "a.asf"])
@pytest.mark.parametrize(("start", "gap"), [(10, 0), (0, 7)])
def test_a_clock_may_start_late_or_have_a_gap_of_hours(tmp_path, name, start, gap):
    def prepare(stream):
        stream.codec_context.max_b_frames = 0

    seconds = [n / 4 + 3600 * gap * (n >= 8) for n in range(16)]
    times = [round(1000 * (3600 * start + it)) for it in seconds]
    path = write_video(tmp_path / name, numbered(16), times, prepare=prepare)
    samples = sampled(path)
    assert [moment.seconds for moment, _ in samples] == pytest.approx(seconds)
    assert np.array_equal(frame_at(path, samples[-1][0], lambda: None), samples[-1][1])


@pytest.mark.parametrize("name", ["a.264", "a.dav", "a.mp4", "ch01"])
def test_a_raw_stream_is_known_under_any_name_and_is_not_decoded_from_its_start(
    tmp_path, monkeypatch, name
):
    path = write_video(tmp_path / name, numbered(40), muxer="h264")
    moment, pixels = sampled(path)[-1]
    assert video.is_video(path)
    monkeypatch.setattr(video, "_RUN_UP", 12)
    packets = []
    assert np.array_equal(frame_at(path, moment, lambda: packets.append(1)), pixels)
    assert len(packets) < 20


def test_a_title_in_another_encoding_spoils_nothing(tmp_path):
    def prepare(stream):
        stream.metadata["title"] = "ABCD"

    path = write_video(tmp_path / "a.mkv", numbered(4), prepare=prepare)
    path.write_bytes(path.read_bytes().replace(b"ABCD", "通道".encode("gbk")))
    assert len(sampled(path)) == 2


def test_combing_is_removed_and_a_moment_stored_with_it_comes_back_with_it(tmp_path):
    whole, later = (scene((portrait(2), x)) for x in (100, 108))
    combed = whole.copy()
    combed[1::2] = later[1::2]
    path = write_video(tmp_path / "a.mp4", [whole, combed], rate=4)
    (plain, _), (moment, pixels) = sampled(path)
    assert (plain.is_deinterlaced, moment.is_deinterlaced) == (False, True)
    assert np.array_equal(frame_at(path, moment, lambda: None), pixels)
    earlier = frame_at(path, replace(moment, is_deinterlaced=False), lambda: None)
    assert np.std(pixels - whole.astype(int)) < np.std(earlier - whole.astype(int)) / 3


def test_joined_recordings_that_repeat_their_timestamps_are_told_apart(tmp_path):
    frames = numbered(32)
    halves = [write_video(tmp_path / f"{n}.ts", frames[n : n + 16]).read_bytes() for n in (0, 16)]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(halves))
    samples = sampled(path)
    assert len({moment.pts for moment, _ in samples}) < len(samples) == 16
    assert [moment.seconds for moment, _ in samples] == [n / 4 for n in range(16)]
    for moment, pixels in samples:
        assert np.array_equal(frame_at(path, moment, lambda: None), pixels)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_frames_are_turned_as_the_file_says(tmp_path, degrees, is_mirrored):
    stored = np.zeros((48, 64, 3), np.uint8)
    stored[:16, :16], stored[:16, -16:] = 250, 120

    def prepare(stream):
        stream.set_display_rotation(degrees, hflip=is_mirrored)

    ((_, pixels),) = sampled(write_video(tmp_path / "a.mp4", [stored], prepare=prepare))
    shown = np.rot90(stored, degrees // 90)[:, :: -1 if is_mirrored else 1]
    assert np.abs(pixels.astype(int) - shown).mean() < 3


@pytest.mark.parametrize(("ratio", "shape"), [("2/1", (48, 128, 3)), ("2/3", (72, 64, 3))])
def test_pixels_are_made_square_without_losing_any(tmp_path, ratio, shape):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(ratio)

    ((_, pixels),) = sampled(write_video(tmp_path / "a.mp4", numbered(1), prepare=prepare))
    assert pixels.shape == shape


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_a_list_of_other_files_is_not_followed(tmp_path, text, name):
    write_video(tmp_path / "other.ts", numbered(16))
    (tmp_path / name).write_text(text)
    with pytest.raises(FileError, match="not a video that facetool can read"):
        sampled(tmp_path / name)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv"])
def test_a_video_cut_short_gives_its_start_and_then_says_so(tmp_path, name):
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = write_video(tmp_path / name, numbered(40), options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    frames = sample_frames(path, lambda: None)
    assert number_of(next(frames)[1]) == 0
    with pytest.raises(FileError, match=r"(cut short|damaged) at 0:00:0"):
        list(frames)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts"])
def test_damage_anywhere_is_read_past_or_refused_by_name(tmp_path, name):
    path, random = write_video(tmp_path / name, numbered(16)), np.random.default_rng(0)
    whole, refused = np.frombuffer(path.read_bytes(), np.uint8), []
    for _ in range(15):
        data = whole.copy()
        data[random.integers(len(data), size=30)] = random.integers(256, size=30)
        path.write_bytes(data.tobytes())
        try:
            sampled(path)
        except FileError as error:
            refused.append(error.path)
    assert set(refused) == {str(path)}


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [("MAX_PIXELS", 3000, "frames"), ("MAX_FILE_BYTES", 9, "GB")],
)
def test_a_video_past_a_limit_is_refused_before_any_frame(
    tmp_path, monkeypatch, limit, value, words
):
    path = write_video(tmp_path / "a.mp4", numbered(8))
    monkeypatch.setattr(video, limit, value)
    with pytest.raises(FileError, match=words):
        next(sample_frames(path, lambda: None))


def test_a_video_that_is_too_long_is_read_up_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "MAX_HOURS", 0.6 / 3600)
    frames = sample_frames(write_video(tmp_path / "a.mp4", numbered(8)), lambda: None)
    assert [next(frames)[0].number for _ in range(2)] == [0, 2]
    with pytest.raises(FileError, match="longer"):
        next(frames)


def test_sound_alone_and_a_missing_extra_are_named(tmp_path, monkeypatch):
    with av.open(str(path := tmp_path / "sound.mkv"), "w") as container:
        stream = container.add_stream("pcm_s16le", rate=8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame))
    with pytest.raises(FileError, match="holds no video"):
        sampled(path)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(FileError, match=r"facetool\[video\]"):
        sampled(path)


def test_a_timestamp_carries_when_it_rounds():
    assert timestamp(3599.9996) == "1:00:00.000"
