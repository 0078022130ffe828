import hashlib
import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import onnx
import pytest

from facetool.errors import FacetoolError, FileError
from facetool.job import Job
from facetool.models.packs import catalogue
from tests.models.packs.small_models import small_model, snapshot, write_model


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    return tmp_path / "source"


def test_looking_writes_nothing(packs, tmp_path):
    assert packs.installed() == []
    assert packs.detector() is None
    with pytest.raises(FacetoolError, match="No model named 'dlib'"):
        packs.extractor("dlib")
    assert snapshot(tmp_path) == {}


def test_adding_a_model_spares_the_import_that_would_stall_the_window(dlib_folder, tmp_path):
    script = (
        "import sys, facetool; models = facetool.Workspace(sys.argv[1]).models;"
        "assert models.add(sys.argv[2]) and 'onnx' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "workspace", dlib_folder], check=True)


def test_listing_imports_no_runtime(real_packs):
    script = (
        "import sys, pathlib; from facetool.models.packs.store import ModelPacks;"
        "print(len(ModelPacks(pathlib.Path(sys.argv[1])).installed()),"
        "{'onnx', 'onnxruntime', 'huggingface_hub'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, real_packs.folder], text=True)
    assert output.strip() == "2 set()"


def test_real_files_are_recognised_and_adding_them_again_changes_nothing(
    real_packs, pack_log, dlib_folder
):
    dlib, yunet = real_packs.installed()
    assert (dlib.name, dlib.role, dlib.dimensions, dlib.warning) == ("dlib", "embedding", 128, None)
    assert (yunet.name, yunet.role, yunet.size) == ("yunet", "detector", 232_589)
    before = snapshot(real_packs.folder)
    assert real_packs.add(dlib_folder, pack_log, Job()) == [dlib]
    assert snapshot(real_packs.folder) == before
    with pytest.raises(FacetoolError, match="cannot compare"):
        real_packs.extractor("yunet")


def test_dlib_always_converts_to_the_same_bytes(real_packs, exact_dlib):
    """Templates and matchers are keyed on them, and adding the file again compares them."""
    assert hashlib.sha256(exact_dlib).hexdigest().startswith("db949001f3bcd2c4")
    assert real_packs.installed()[0].sha256.startswith("0f8e871e21520d89")


def test_a_workspace_with_the_exact_dlib_keeps_and_mends_it(
    packs, pack_log, dlib_folder, exact_dlib, monkeypatch
):
    with monkeypatch.context() as as_released:
        as_released.setattr("facetool.models.packs.dlib_resnet.quantised", lambda exact: exact)
        before = packs.add(dlib_folder, pack_log, Job())
    (packs.folder / "dlib.onnx").write_bytes(b"damaged")
    assert packs.add(dlib_folder, pack_log, Job()) == before
    assert (packs.folder / "dlib.onnx").read_bytes() == exact_dlib


def test_a_known_file_is_recognised_by_content_not_by_name(packs, pack_log, source, yunet_file):
    (source / yunet_file.name).write_bytes(yunet_file.read_bytes()[:-1] + b"x")
    with pytest.raises(FileError, match="not the published YuNet"):
        packs.add(source, pack_log, Job())
    shutil.copy(yunet_file, source / "renamed.bin")
    assert [pack.name for pack in packs.add(source / "renamed.bin", pack_log, Job())] == ["yunet"]


def test_insightface_is_flagged_and_its_other_files_are_passed_over(packs, pack_log, source):
    onnx.save(small_model(dimensions=512, batch="n"), source / "w600k_r50.onnx")
    onnx.save(small_model(side=96, dimensions=3), source / "genderage.onnx")
    (pack,) = packs.add(source, pack_log, Job())
    assert (pack.name, pack.dimensions) == ("w600k_r50", 512)
    assert "non-commercial" in pack.licence and "non-commercial" in pack.warning
    assert packs.installed() == [pack]


def test_the_hash_tells_auraface_from_insightface(packs, pack_log, source, monkeypatch):
    model = small_model().SerializeToString()
    pinned = replace(catalogue.AURAFACE, sha256=hashlib.sha256(model).hexdigest(), size=len(model))
    monkeypatch.setattr(catalogue, "KNOWN_FILES", (pinned,))
    found = []
    for content in (model, small_model(seed=1).SerializeToString()):
        (source / "glintr100.onnx").write_bytes(content)
        found += [(pack.name, bool(pack.warning)) for pack in packs.add(source, pack_log, Job())]
    assert found == [("auraface", False), ("glintr100", True)]


def test_a_described_model_is_added_kept_from_replacement_and_removed(packs, pack_log, source):
    path = write_model(source, "Lab", title="Our net", licence="MIT")
    (pack,) = packs.add(path, pack_log, Job())
    assert (pack.name, pack.title, pack.licence) == ("lab", "Our net", "MIT")
    assert pack.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    for change in ({"model": small_model(seed=1)}, {"channels": "BGR"}):
        with pytest.raises(FacetoolError, match="Remove it first"):
            packs.add(write_model(source, "Lab", **change), pack_log, Job())
    with pytest.raises(FacetoolError, match="No model named"):
        packs.remove("../packs/lab", pack_log)
    packs.remove("lab", pack_log)
    assert snapshot(packs.folder) == {}


def test_settings_keep_the_spelling_that_template_keys_hash(packs, pack_log, source):
    packs.add(write_model(source, mean=127, size=112.0, mirror=1), pack_log, Job())
    (pack,) = packs.installed()
    spelt = json.dumps([pack.settings.mean, pack.settings.size, pack.settings.mirror])
    assert spelt == "[[127.0, 127.0, 127.0], [112, 112], 1]"
    assert {pack} == {pickle.loads(pickle.dumps(pack))}


def test_nothing_to_add_is_an_error(packs, pack_log, source):
    onnx.save(small_model(), source / "undescribed.onnx")
    with pytest.raises(FileError, match="no model was recognised"):
        packs.add(source, pack_log, Job())
    with pytest.raises(FileError, match="no such file"):
        packs.add(source / "absent", pack_log, Job())


def with_external_weights():
    model = small_model()
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "weights.bin")
    return model


def with_feature_maps_as_output():
    model = small_model()
    model.graph.output[0].CopyFrom(onnx.helper.make_empty_tensor_value_info("maps"))
    return model


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": small_model(side=96)}, "1 x 3 x 96 x 96, but it would be given 1 x 3 x 112"),
        ({"model": small_model(dimensions=3)}, "gives 3 numbers"),
        ({"model": small_model(gain=0)}, "all zeros"),
        ({"model": small_model(gain=float("nan"))}, "not finite"),
        ({"model": with_feature_maps_as_output()}, "not one vector"),
        ({"model": with_external_weights()}, "weights in other files"),
        ({"metric": "euclidean"}, "needs it"),
        ({"metric": "euclidean", "limit": 0.001}, "larger 'limit'"),
        ({"metric": "hamming"}, "'metric' must be"),
        ({"mirror": "false"}, "'mirror' must be false or true"),
        ({"mean": None}, "'mean' must be given"),
        ({"std": [1, 0, 1]}, "above 0"),
        ({"size": 100_000}, "'size' must be"),
        ({"points": [[5, 5]] * 5}, "'points' must be"),
        ({"chanels": "BGR"}, "'chanels' is not a key"),
        ({"format_version": 2}, "newer facetool"),
        ({"name": "good"}, "another model in this folder"),
        *[({"name": name}, "reserved") for name in ("4sf", "4sf-paper", "auto", "yunet", "dlib")],
        *[({"name": name}, "cannot name") for name in ("../up", "a/b", "LBP", "nul", "a" * 41)],
    ],
)
def test_one_bad_model_stops_the_whole_folder(packs, pack_log, source, tmp_path, change, message):
    write_model(source, "good", small_model(seed=7))
    write_model(source, "mine", **change)
    with pytest.raises(FileError, match=message) as refusal:
        packs.add(source, pack_log, Job())
    assert Path(refusal.value.path).stem == "mine"
    assert not (tmp_path / "workspace").exists()


@pytest.mark.parametrize("suffix", [".onnx", ".json"])
def test_a_file_cut_short_is_named(packs, pack_log, source, suffix):
    path = write_model(source).with_suffix(suffix)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(FileError, match=f"mine{suffix}: .*damaged"):
        packs.add(source, pack_log, Job())


def test_a_write_that_fails_midway_is_undone(packs, pack_log, source, monkeypatch):
    def fail_on_the_second_file(_):
        if len(snapshot(packs.folder)) == 2:
            raise OSError(28, "No space left on device")

    write_model(source)
    monkeypatch.setattr("os.fsync", fail_on_the_second_file)
    with pytest.raises(FileError, match="no space left"):
        packs.add(source, pack_log, Job())
    assert snapshot(packs.folder) == {}


def test_damaged_weights_are_named_and_mended_by_adding_again(packs, pack_log, source, yunet_file):
    write_model(source)
    shutil.copy(yunet_file, source)
    packs.add(source, pack_log, Job())
    for name, load in (("mine", lambda: packs.extractor("mine")), ("yunet", packs.detector)):
        content = bytearray((packs.folder / f"{name}.onnx").read_bytes())
        content[5000] ^= 1
        (packs.folder / f"{name}.onnx").write_bytes(content)
        with pytest.raises(FileError, match=f"{name}.onnx: the model is damaged"):
            load()
        packs.add(source, pack_log, Job())
        assert load()


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 2}, "newer"), ({"settings": 3}, "damaged")]
)
def test_an_unreadable_record_is_named_and_can_be_removed(packs, pack_log, source, change, message):
    packs.add(write_model(source), pack_log, Job())
    record = packs.folder / "mine.pack.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | change))
    with pytest.raises(FileError, match=f"mine.pack.json: .*{message}"):
        packs.installed()
    packs.remove("mine", pack_log)
    assert packs.installed() == []
