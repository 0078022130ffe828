import hashlib
import json
import shutil
import subprocess
import zipfile

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given, settings
from hypothesis import strategies as st

from facetool import FacetoolError, Workspace
from facetool.audit.events.opinion import Mark, Observation, Opinion
from facetool.cases.archive import limits as archive_limits
from tests.faces import FACES
from tests.formats.kept_files import KEPT

FORGER = Ed25519PrivateKey.from_private_bytes(bytes(32))


@pytest.fixture(scope="module")
def sound(enrolled_folder, tmp_path_factory):
    """An archive of a case with a search and a full opinion."""
    folder = tmp_path_factory.mktemp("archive")
    with Workspace(shutil.copytree(enrolled_folder, folder / "home"), "First examiner") as home:
        home.search(FACES / "probes/D-016.jpg")
        home.cases.create("C-1")
        found = home.cases.search("C-1", home.open_probe(FACES / "probes/D-016.jpg"), top=1)
        (candidate,) = found.probe.candidates
        mark = Mark((1, 2), (3, 4), candidate.photos[0].sha256)
        opinion = Opinion(1, {"ears": Observation("similar")}, (mark,))
        home.cases.save_draft("C-1", candidate.key, opinion)
        home.cases.commit("C-1")
        return home.exports.archive("C-1", folder / "sound.ftcase")


def altered(source, out, change, is_signed=True):
    """Anyone can make a key and sign, so a signature makes no archive safe to read."""
    with zipfile.ZipFile(source) as zipped:
        members = {name: zipped.read(name) for name in zipped.namelist()}
    index = json.loads(members.pop("case.json"))
    change(index, members)
    members["case.json"] = json.dumps(index).encode()
    if is_signed:
        members["case.sig"] = FORGER.public_key().public_bytes_raw() + FORGER.sign(
            members["case.json"]
        )
    with zipfile.ZipFile(out, "w") as zipped:
        for name, data in members.items():
            zipped.writestr(name, data)
    return out


def entry(index, action):
    return next(it for it in index["entries"] if it["action"] == action)


def probe_of(index):
    return entry(index, "add-probe")["details"]["probe"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda i, _: i.update(version=99), "newer facetool"),
        (lambda i, _: i.update(format="other"), "not a case archive"),
        (lambda _, m: m.update({max(m): m["case.sig"]}), "does not match its hash"),
        (lambda _, m: m.pop(max(m)), "is missing"),
        (
            lambda i, _: entry(i, "export").update(action="share", facts={"group": None}),
            "not something that is done",
        ),
        (lambda i, _: entry(i, "export").update(case_id="a" * 32), "not those of one case"),
        (lambda i, _: entry(i, "export").pop("uid"), "not in the form"),
        (lambda i, _: i["entries"].pop(0), "not those of one case"),
        (lambda i, _: i["entries"].append(entry(i, "decide")), "appears twice"),
        (lambda i, _: entry(i, "decide")["facts"].update(candidate="ZZZZ"), "candidate it lacks"),
        (lambda i, _: entry(i, "decide")["facts"].update(imported=["here"]), "not in the form"),
        (lambda i, _: entry(i, "decide").update(details={"withheld": True}), "not a review copy"),
        (lambda i, _: entry(i, "search")["details"].pop("histogram"), "not in the form"),
        (lambda i, _: probe_of(i).update(original="../outside.jpg"), "other than its hash"),
        (lambda i, _: probe_of(i).update(sha256="../x", original="../../x.jpg"), "not in the form"),
        (lambda i, _: entry(i, "open-case")["details"].update(name="mine"), "already a case"),
    ],
)
def test_a_bad_archive_is_refused_and_stores_nothing(
    sound, workspace, stored, tmp_path, change, reason
):
    workspace.cases.create("Mine")
    before = stored(workspace)
    with pytest.raises(FacetoolError, match=rf"bad\.ftcase.*{reason}"):
        workspace.exports.import_archive(altered(sound, tmp_path / "bad.ftcase", change))
    assert stored(workspace) == before


def test_an_archive_cannot_take_over_what_is_here(sound, workspace, tmp_path):
    mine = workspace.cases.create("Mine")
    for change, reason in (
        (lambda i, _: [it.update(case_id=mine.id) for it in i["entries"]], "contradicts"),
        (lambda i, _: entry(i, "decide").update(uid=mine.entries[0].uid), "belongs elsewhere"),
    ):
        with pytest.raises(FacetoolError, match=reason):
            workspace.exports.import_archive(altered(sound, tmp_path / "bad.ftcase", change))
    assert workspace.cases.names() == ["Mine"] and workspace.cases.get("Mine") == mine


def test_a_member_that_no_entry_names_is_never_written(sound, workspace, tmp_path):
    strays = dict.fromkeys(("../stray", "originals/../stray", "originals/stray"), b"x")
    path = altered(sound, tmp_path / "c.ftcase", lambda _, members: members.update(strays))
    with pytest.raises(FacetoolError, match="stray has been added"):
        workspace.exports.import_archive(path)
    path = altered(KEPT / "case-1.ftcase", path, lambda _, members: members.update(strays), False)
    assert workspace.exports.import_archive(path) == "Open case"
    assert not list(tmp_path.rglob("stray"))


def conclude_otherwise(index, _=None):
    entry(index, "decide")["details"]["opinion"]["conclusion"] = -2


def strip_signature(index, members, version=2):
    conclude_otherwise(index)
    index["version"] = version
    del members["case.sig"]


@pytest.mark.parametrize(
    "change",
    [
        conclude_otherwise,
        lambda i, _: entry(i, "search")["details"]["candidates"][0].update(score=9.5),
        lambda i, _: i["entries"].remove(entry(i, "decide")),
        lambda _, m: m.update({"case.sig": m["case.sig"][:40]}),
        strip_signature,
        lambda i, m: strip_signature(i, m, version=1),
    ],
)
def test_an_edited_archive_is_refused(sound, workspace, stored, tmp_path, change):
    before = stored(workspace)
    with pytest.raises(FacetoolError, match="changed since it was signed"):
        workspace.exports.import_archive(altered(sound, tmp_path / "c.ftcase", change, False))
    assert stored(workspace) == before


@pytest.mark.parametrize(
    "change",
    [
        conclude_otherwise,
        lambda i, _: entry(i, "decide")["details"]["opinion"].update(note="Certain"),
        lambda i, _: entry(i, "decide")["facts"].update(blind=True),
        lambda i, _: entry(i, "search")["details"]["candidates"][0].update(subject="D-001"),
    ],
)
def test_an_archive_signed_anew_cannot_contradict_what_is_held(sound, workspace, tmp_path, change):
    genuine = workspace.exports.receive(sound).signer
    forged = altered(sound, tmp_path / "c.ftcase", change)
    with pytest.raises(FacetoolError, match="contradicts case C-1"):
        workspace.exports.import_archive(forged)
    with Workspace(tmp_path / "other") as other:
        assert other.exports.receive(forged).signer not in (genuine, None)


def test_the_signature_is_ed25519_of_the_index_as_openssl_reads_it(sound, tmp_path, unavailable):
    if not shutil.which("openssl"):
        unavailable("needs openssl")
    with zipfile.ZipFile(sound) as zipped:
        index, signed = zipped.read("case.json"), zipped.read("case.sig")
    der_header = bytes.fromhex("302a300506032b6570032100")  # RFC 8410
    for name, data in {"key": der_header + signed[:32], "sig": signed[32:], "in": index}.items():
        (tmp_path / name).write_bytes(data)
    command = "openssl pkeyutl -verify -pubin -keyform DER -inkey key -rawin -in in -sigfile sig"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    with Workspace(sound.with_name("home")) as home:
        assert home.exports.fingerprint() == hashlib.sha256(signed[:32]).hexdigest()[:32]


def test_what_is_no_archive_or_is_too_large_is_refused(sound, workspace, tmp_path, monkeypatch):
    (tmp_path / "short").write_bytes(sound.read_bytes()[:-100])
    (tmp_path / "flipped").write_bytes(sound.read_bytes()[:99] + b"???" + sound.read_bytes()[102:])
    for path in (tmp_path / "short", tmp_path / "flipped", tmp_path / "missing", tmp_path):
        with pytest.raises(FacetoolError, match=path.name):
            workspace.exports.import_archive(path)
    for limit in (name for name in vars(archive_limits) if name.startswith("MAX_")):
        with monkeypatch.context() as patch, pytest.raises(FacetoolError, match="past the limit"):
            patch.setattr(archive_limits, limit, -(10**6) if "EXPANSION" in limit else 0)
            workspace.exports.import_archive(sound)


def places(value):
    """Each (container, key) in a JSON value, taking one item of each list of numbers."""
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in keys:
        if isinstance(value[key], dict | list):
            yield value, key
            yield from places(value[key])
        elif isinstance(key, str) or key == 0:
            yield value, key


@settings(max_examples=120)
@given(
    st.randoms(use_true_random=True),
    st.sampled_from([..., None, True, 0, -1e300, float("nan"), "", "\ud800", [], [[]], {}]),
)
def test_any_change_is_refused_or_leaves_a_case_that_works(sound, tmp_path_factory, random, value):
    def change(index, _):
        container, key = random.choice(list(places(index)))
        container[key] = value
        if value is ...:
            del container[key]

    folder = tmp_path_factory.mktemp("changed")
    with Workspace(folder / "workspace", "First examiner") as workspace:
        try:
            name = workspace.exports.import_archive(altered(sound, folder / "c.ftcase", change))
        except FacetoolError:
            assert workspace.cases.names() == []
        else:
            workspace.exports.report(name, folder / "r.pdf")
            workspace.exports.candidate_lists(name, folder / "l.csv")
            assert workspace.verify_audit().problem is None
