"""Whatever is done to an archive, a model file or a descriptor, it is read right or refused."""

import hashlib
import json
import shutil
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetool.cases.archive.file import open_archive, originals_of
from facetool.errors import FileError
from facetool.modelfile import load_model, save_model
from facetool.models.packs.descriptor import read_descriptor
from facetool.models.packs.record import read_record
from tests.formats.kept_files import KEPT

ARCHIVE, MODEL = KEPT / "case-1.ftcase", KEPT / "model-1/matchers/balanced"
RECORD = KEPT / "model-1/packs/small.pack.json"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=6,
)
_IMPORT_UNDER_CAPS = """
import resource, sys
from facetool import FacetoolError, Workspace
with Workspace(sys.argv[1]) as workspace:
    room = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 400 * 10**6
    resource.setrlimit(resource.RLIMIT_AS, (room, room))
    seconds = int(sum(resource.getrusage(resource.RUSAGE_SELF)[:2])) + 6
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    for path in sys.argv[2:]:
        try:
            workspace.exports.import_archive(path)
        except FacetoolError as error:
            print(error.reason)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bad")


def spoiled(data, random):
    """A few bytes changed, dropped or added, mostly near the ends, where the structure is."""
    data = bytearray(data)
    for _ in range(random.randint(1, 3)):
        near = min(int(random.expovariate(1 / 200)), len(data) - 1)
        at = random.choice([near, len(data) - 1 - near, random.randrange(len(data))])
        new = random.choice([random.randbytes(1), b"\xff\xff\xff\xff", b"\0\0", b"9"])
        data[at : at + random.choice([len(new)] * 4 + [0, 9])] = new
    return bytes(data)


def read_whole(path):
    with open_archive(path) as archive:
        photos = [archive.original(*it) for it in originals_of(archive.entries).items()]
        return archive.head, archive.entries, photos


@settings(max_examples=400)
@given(st.randoms(use_true_random=True))
def test_a_spoiled_archive_is_refused_or_reads_the_same(folder, random):
    (path := folder / "spoiled.ftcase").write_bytes(spoiled(ARCHIVE.read_bytes(), random))
    try:
        found = read_whole(path)
    except FileError as error:
        assert error.path == str(path)
    else:
        assert found == read_whole(ARCHIVE)


@settings(max_examples=200)
@given(st.randoms(use_true_random=True), st.sampled_from([".card.json", ".safetensors"]))
def test_a_spoiled_model_is_refused_or_reads_the_same(folder, random, suffix):
    copy = shutil.copytree(MODEL.parent, folder / "model", dirs_exist_ok=True) / MODEL.name
    copy.with_suffix(suffix).write_bytes(spoiled(MODEL.with_suffix(suffix).read_bytes(), random))
    try:
        found = load_model(copy, "matcher")
    except FileError as error:
        assert error.path.startswith(str(copy))
    else:
        assert found.card == load_model(MODEL, "matcher").card
        assert copy.with_suffix(".safetensors").read_bytes() == (
            MODEL.with_suffix(".safetensors").read_bytes()
        )


@settings(max_examples=80)
@given(st.sampled_from(["dtype", "shape", "data_offsets"]), JSON | st.sampled_from(["BF16", "U8"]))
def test_misshapen_arrays_under_a_true_hash_are_refused(folder, key, value):
    header = json.dumps({"a": {"dtype": "F16", "shape": [2], "data_offsets": [0, 4], key: value}})
    weights = struct.pack("<Q", len(header)) + header.encode() + bytes(4)
    card = {"kind": "test", "format_version": 1}
    version = hashlib.sha256(json.dumps(card, sort_keys=True).encode() + weights).hexdigest()
    (folder / "m.safetensors").write_bytes(weights)
    (folder / "m.card.json").write_text(json.dumps(card | {"version": version}))
    try:
        assert load_model(folder / "m", "test").arrays["a"].nbytes == 4
    except FileError as error:
        assert "arrays cannot be read" in error.reason


@settings(max_examples=20)
@given(st.sampled_from(["<f4", "<f8", "i1", "<u8"]), st.sampled_from("CF"), st.integers(0, 9))
def test_a_model_comes_back_as_it_was_saved(folder, dtype, order, rows):
    array = np.arange(rows * 3).reshape(rows, 3).astype(dtype, order=order)
    save_model(folder / "m", "test", {"a": array}, {})
    np.testing.assert_array_equal(load_model(folder / "m", "test").arrays["a"], array, strict=True)


@settings(max_examples=120)
@given(st.data(), JSON)
def test_a_descriptor_or_record_with_any_value_is_refused_or_usable(folder, data, value):
    record = json.loads(RECORD.read_text())
    descriptor = {"format_version": 1, "name": "mine", "title": "Mine", **record["settings"]}
    for path, read, content in (
        (folder / "mine.json", read_descriptor, descriptor),
        (folder / RECORD.name, read_record, record),
    ):
        part = data.draw(st.sampled_from([content, content.get("settings", content)]))
        part[data.draw(st.sampled_from(sorted(part)))] = value
        path.write_text(json.dumps(content))
        try:
            found = read(path)
        except FileError as error:
            assert error.path == str(path)
        else:
            assert found.name in str(found) and isinstance(found.title, str)
            if found.settings:
                assert np.isfinite(found.settings.points).all() and min(found.settings.std) > 0


@pytest.mark.parametrize("text", [b"[" * 200_000, b" " * 5_000_000 + b"{}", b"\xff\xfe\0", b"7"])
def test_what_is_no_card_or_descriptor_is_named(tmp_path, text):
    (path := tmp_path / "m.card.json").write_bytes(text)
    for read in (read_descriptor, read_record, lambda _: load_model(tmp_path / "m", "test")):
        with pytest.raises(FileError, match=r"m\.card\.json: .*(damaged|limit)"):
            read(path)


def zip_of(path, members, stated_size=None):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        for name, data in members.items():
            zipped.writestr(name, data)
        for member in zipped.infolist() if stated_size else ():
            member.file_size = stated_size
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="Linux's limits on memory and processor time")
def test_an_archive_that_would_swell_is_refused_within_400_mb_and_6_s(tmp_path):
    with zipfile.ZipFile(ARCHIVE) as zipped:
        index = json.loads(zipped.read("case.json"))
    decision = next(entry for entry in index["entries"] if entry["action"] == "decide")
    repeated = [decision | {"uid": f"{n:024x}"} for n in range(5000)]
    listing = b"PK\1\2" + bytes(42)
    end = struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, 10**6 * len(listing), 0, 0)
    (tmp_path / "names").write_bytes(listing * 10**6 + end)
    photos = dict.fromkeys(map(str, range(30)), b"")
    reasons = {
        zip_of(tmp_path / "lists", {"case.json": b"[" + b"[]," * 20_000_000 + b"0]"}): "values",
        zip_of(tmp_path / "lying", {"case.json": bytes(50_000_000)}, 100): "cannot be read",
        zip_of(tmp_path / "index", {"case.json": b""}, 10**9): "bytes of entries",
        zip_of(tmp_path / "photo", {"0": b""}, 10**9): "bytes a photo",
        zip_of(tmp_path / "total", photos, 150_000_000): "bytes in all",
        zip_of(tmp_path / "ratio", photos, 100_000_000): "for a file of its size",
        tmp_path / "names": "bytes of file names",
        zip_of(
            tmp_path / "decisions",
            {"case.json": json.dumps(index | {"entries": index["entries"] + repeated})},
        ): "decisions on one candidate",
    }
    command = [sys.executable, "-c", _IMPORT_UNDER_CAPS, tmp_path / "workspace", *reasons]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [line[-len(it) :] for line, it in zip(said, reasons.values(), strict=True)] == [
        *reasons.values()
    ]
