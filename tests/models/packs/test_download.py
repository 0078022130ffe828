"""Downloads, from a hub on the loopback address that serves a small model as SFace."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest

from facetool.errors import CancelledError, FacetoolError
from facetool.job import Job
from tests.models.packs.local_hub import MODEL, SFACE_PATH, publish, serving, starts
from tests.models.packs.small_models import small_model, snapshot


@pytest.fixture
def hub(monkeypatch, yunet_file, tmp_path_factory):
    with serving(monkeypatch, yunet_file, tmp_path_factory.mktemp("home")) as server:
        yield server


def installed(packs):
    return (packs.folder / "sface.onnx").read_bytes()


def cancelled_at(hub, packs, pack_log, size):
    """Cancel while the server is silent, after it has sent `size` bytes."""
    hub.troubles, job = [("stall", size)], Job()
    with ThreadPoolExecutor(1) as thread:
        getting = thread.submit(packs.get, "sface", pack_log, job)
        while not getting.done() and size not in [
            it.stat().st_size for it in hub.cache.rglob("*.part")
        ]:
            time.sleep(0.01)
        job.cancel()
        assert isinstance(getting.exception(timeout=5), CancelledError)


def test_a_download_brings_yunet_reports_kilobytes_and_leaves_nothing_else(
    hub, packs, pack_log, tmp_path
):
    reports = []
    got = packs.get("sface", pack_log, Job(lambda *report: reports.append(report)))
    assert [(p.name, p.role, p.licence, p.dimensions) for p in got] == [
        ("yunet", "detector", "MIT", None),
        ("sface", "embedding", "Apache-2.0", 128),
    ]
    files = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"sface.onnx", "sface.pack.json", "yunet.onnx", "yunet.pack.json"}
    done = [done for stage, done, _ in reports if stage.startswith("Downloading")]
    assert done == sorted(done) and len(set(done)) > 2
    assert done[-1] == reports[0][2] == sum(map(len, hub.files.values())) // 1000
    assert not list(hub.cache.rglob("*.part"))
    assert not any("hf_made_up" in str(headers) for _, headers in hub.requests)
    assert packs.detector() and packs.extractor("sface").step.shape == (128,)


def test_only_what_is_missing_or_damaged_is_fetched(hub, packs, pack_log):
    packs.get("sface", pack_log, Job())
    hub.requests.clear()
    packs.get("sface", pack_log, Job())
    assert hub.requests == []
    (packs.folder / "sface.onnx").write_bytes(MODEL[:-1])
    packs.get("sface", pack_log, Job())
    assert [path for path, _ in hub.requests] == [SFACE_PATH, f"/storage{SFACE_PATH}"]
    assert (packs.folder / "sface.onnx").read_bytes() == MODEL


@pytest.mark.parametrize(
    ("served", "states_length", "message"),
    [
        (small_model(seed=1).SerializeToString(), True, "SHA-256"),
        (MODEL[:1000], True, "offers 1,000 bytes"),
        (MODEL[:1000], False, "cut short"),
        (MODEL + b"0", False, "larger file"),
        (None, True, "refused.*403"),
    ],
    ids=["wrong hash", "short file", "short stream", "too long", "refused"],
)
def test_a_bad_download_installs_not_even_yunet(
    hub, packs, pack_log, tmp_path, served, states_length, message
):
    del hub.files[SFACE_PATH]
    if served:
        hub.files[SFACE_PATH], hub.states_length = served, states_length
    with pytest.raises(FacetoolError, match=f"sface_2021dec.onnx: .*{message}"):
        packs.get("sface", pack_log, Job())
    assert snapshot(tmp_path) == {}


def test_a_download_of_the_wrong_shape_is_refused(hub, packs, pack_log, tmp_path, monkeypatch):
    publish(monkeypatch, hub, small_model(side=96).SerializeToString())
    with pytest.raises(FacetoolError, match="1 x 3 x 96 x 96"):
        packs.get("sface", pack_log, Job())
    assert snapshot(tmp_path) == {}


def test_an_unreachable_hub_is_a_clear_error(hub, packs, pack_log, tmp_path):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(FacetoolError, match="could not be reached"):
        packs.get("sface", pack_log, Job())
    assert snapshot(tmp_path) == {}


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_dropped_download_goes_on_for_as_long_as_it_gets_further(
    hub, packs, pack_log, knows_ranges
):
    hub.knows_ranges = knows_ranges
    hub.troubles = [("drop", 100 if knows_ranges else 100 * n) for n in range(1, 8)]
    packs.get("sface", pack_log, Job())
    assert starts(hub) == list(range(0, 800, 100)) and installed(packs) == MODEL


def test_a_busy_hub_is_tried_five_times_with_longer_pauses(hub, packs, pack_log):
    hub.troubles, times = [("status", 503)] * 5, []
    job = Job(lambda stage, *_: "Downloading SFace" in stage and times.append(time.monotonic()))
    with pytest.raises(FacetoolError, match="HTTP 503"):
        packs.get("sface", pack_log, job)
    assert len(starts(hub)) == len(times) == 5
    assert all(times[n + 1] - times[n] >= 0.01 * 2**n for n in range(4))


def test_a_refusal_is_not_retried_and_the_next_run_goes_on(hub, packs, pack_log):
    hub.troubles = [("drop", half := len(MODEL) // 2), ("status", 404)]
    with pytest.raises(FacetoolError, match=r"HTTP 404.*go on from 50%"):
        packs.get("sface", pack_log, Job())
    hub.files[SFACE_PATH], hub.knows_ranges = b"Sign in to use this network", False
    with pytest.raises(FacetoolError, match=r"offers 27 bytes.*go on from 50%"):
        packs.get("sface", pack_log, Job())
    hub.files[SFACE_PATH], hub.knows_ranges = MODEL, True
    packs.get("sface", pack_log, Job())
    assert starts(hub) == [0, half, half, half] and installed(packs) == MODEL


def test_cancelling_installs_nothing_and_the_next_run_goes_on(hub, packs, pack_log, tmp_path):
    cancelled_at(hub, packs, pack_log, 1234)
    assert snapshot(tmp_path) == {}
    hub.requests.clear()
    packs.get("sface", pack_log, Job())
    assert len(hub.requests) == 2 and starts(hub) == [1234] and installed(packs) == MODEL


def test_a_kept_part_that_was_damaged_is_fetched_again(hub, packs, pack_log):
    cancelled_at(hub, packs, pack_log, 1234)
    min(hub.cache.rglob("*.part"), key=lambda it: it.stat().st_size).write_bytes(bytes(1234))
    packs.get("sface", pack_log, Job())
    assert starts(hub) == [0, 1234, 0] and installed(packs) == MODEL


def test_a_second_download_waits_for_the_first(hub, packs, pack_log):
    def download_meanwhile(stage, *_):
        if stage == "Installing":
            second = Job(lambda stage, *_: stage.startswith("Waiting") and second.cancel())
            with pytest.raises(CancelledError):
                packs.get("sface", pack_log, second)

    packs.get("sface", pack_log, Job(download_meanwhile))
    assert starts(hub) == [0] and installed(packs) == MODEL


def test_an_unknown_download_lists_the_known_ones(hub, packs, pack_log):
    with pytest.raises(FacetoolError, match="sface or auraface"):
        packs.get("dlib", pack_log, Job())
    assert hub.requests == []


@pytest.mark.parametrize("scheme", ["socks", "socks5"])
def test_a_socks_proxy_is_refused_in_words(hub, packs, pack_log, monkeypatch, scheme):
    monkeypatch.setenv("all_proxy", f"{scheme}://127.0.0.1:{hub.server_port}")
    monkeypatch.setitem(sys.modules, "socksio", None)
    huggingface_hub.close_session()  # A session reads the settings once.
    with pytest.raises(FacetoolError, match="must be an HTTP proxy, not a SOCKS one"):
        packs.get("sface", pack_log, Job())
    assert hub.requests == []
