"""Each feature that no other part times, through the API and its command, small and large."""

import itertools
import shutil
import string
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.speed.cases import add_cases
from benchmarks.speed.galleries import fill
from benchmarks.speed.timing import compare, process
from facetool import Opinion, Tags, Workspace
from facetool.evaluation.options import StudyOptions
from facetool.intake.manifest import read_manifest
from facetool.intake.record import Record
from tests.faces import FACES
from tests.intake.videos import portrait, scene, write_video

SCALES = (1, 10)
"""Every input of a row is ten times as large the second time."""

_ROUNDS = 1
_CENTRAL = ("--face", "central")
_SAME = Opinion(1, note="The same mole")


@dataclass(frozen=True)
class Feature:
    """The same work as a call and as commands. One that changes a record takes the next."""

    what: str
    call: Callable[[], object]
    commands: Callable[[], Sequence[Sequence[object]]]


def run(data: Path, yunet: Path, network: Path, scratch: Path) -> None:
    for scale in SCALES:
        for workspace, feature in features(data, [yunet, network], scratch / f"x{scale}", scale):
            commands = {"its command": _typed(workspace, feature)}
            compare(feature.what, feature.call, commands, _ROUNDS)


def features(
    data: Path, models: list[Path], folder: Path, scale: int
) -> Iterator[tuple[Workspace, Feature]]:
    """Those that show photos have a gallery of real ones, and the others a synthetic one."""
    photos = list(read_manifest(data / "lfw/test.csv"))
    with Workspace(folder / "photos") as real, Workspace(folder / "synthetic") as synthetic:
        for workspace, model in itertools.product((real, synthetic), models):
            workspace.models.add(model)
        real.enroll(_manifest(folder / "gallery.csv", photos[: 60 * scale]), face="central")
        probes = photos[-10 * scale :]
        for part in (_comparing, _videos, _casework, _grouping):
            yield from ((real, it) for it in part(real, probes, folder))
        yield from ((real, it) for it in _evaluating(real, data, scale, folder))
        fill(synthetic, 10_000 * scale)
        for other in (_records, _reviewing, _piled_up):
            yield from ((synthetic, it) for it in other(synthetic, scale, folder))


def _comparing(it: Workspace, probes: list[Record], folder: Path) -> Iterator[Feature]:
    count, paths = len(probes), [record.path for record in probes]
    one, other, side = folder / "one.jpg", folder / "other.jpg", 40 * count
    for path, source in zip((one, other), ("probes", "gallery"), strict=True):
        with Image.open(FACES / source / "D-016.jpg") as image:
            image.resize((side * image.width // image.height, side)).save(path, quality=92)
    pair = f"two photos {side:,} pixels high"
    yield Feature(f"`verify`, {pair}", lambda: it.verify(one, other), _as("verify", one, other))
    yield Feature(
        f"`check`, {pair}", lambda: it.check_document(one, other), _as("check", one, other)
    )
    pairs = folder / "pairs.csv"
    pairs.write_text("photo,document\n" + "".join(f"{a},{b}\n" for a, b in _neighbours(paths)))
    yield Feature(
        f"`check --pairs`, {count} pairs",
        lambda: it.check_documents(pairs, face="central"),
        _as("check", "--pairs", pairs, *_CENTRAL),
    )
    manifest = _manifest(folder / "probes.csv", probes)
    yield Feature(
        f"`matrix`, {count} photos",
        lambda: it.matrix(manifest, face="central"),
        _as("matrix", manifest, "--out", folder / "scores.npy", *_CENTRAL),
    )
    yield Feature(
        f"`search`, a batch of {count}",
        lambda: it.probes.search_all(*paths, face="central"),
        _as("search", *paths, *_CENTRAL),
    )
    stills = paths[: 3 * count // 10]
    more = [word for path in stills[1:] for word in ("--with", path)]
    yield Feature(
        f"`search --with`, {len(stills)} stills",
        lambda: it.search(stills, face="central"),
        _as("search", stills[0], *more, *_CENTRAL),
    )


def _videos(it: Workspace, probes: list[Record], folder: Path) -> Iterator[Feature]:
    face, frames = portrait(16), range(16 * len(probes) // 10)
    clip = write_video(folder / "clip.mp4", [scene((face, 20 + number)) for number in frames])
    yield Feature(
        f"`search`, a video of {len(frames) // 8} seconds",
        lambda: it.search(it.probes.open_video(clip).track()),
        _as("search", clip),
    )


def _casework(it: Workspace, probes: list[Record], folder: Path) -> Iterator[Feature]:
    paths, cases, exports = [record.path for record in probes[::5]], it.cases, it.exports
    case = f"a case of {len(paths)} probes"
    cases.create("A")
    it.probes.search_all(*paths, case="A", face="central")
    for probe in cases.get("A").probes:
        cases.save_draft("A", probe.candidates[0].key, _SAME)
    cases.commit("A")
    key, archive, fresh = probe.candidates[0].key, folder / "a.ftcase", _fresh(folder / "import")

    def receive() -> None:
        with Workspace(next(fresh)) as workspace:
            workspace.exports.receive(archive)

    written: list[tuple[str, Callable[..., Path], Path, tuple[str, ...]]] = [
        ("report", exports.report, folder / "a.pdf", ()),
        ("report --lead", exports.lead_report, folder / "a.pdf", ()),
        ("case picture", exports.picture, folder / "a.png", (key,)),
        ("case export", exports.candidate_lists, folder / "a.csv", ()),
        ("case export", exports.archive, archive, ()),
    ]
    for command, write, out, more in written:
        typed = _as(*command.split(), "A", *more, "--out", out)
        yield Feature(
            f"`{command}` as {out.suffix}, {case}", partial(write, "A", *more, out), typed
        )
    yield Feature(
        f"`case import`, {case}",
        receive,
        lambda: [("case", "import", archive, "--workspace", next(fresh))],
    )


def _grouping(it: Workspace, probes: list[Record], folder: Path) -> Iterator[Feature]:
    manifest = _manifest(folder / "collection.csv", probes)
    groups, photos = it.groups, f"{len(probes)} photos"
    yield Feature(
        f"`cluster`, {photos}", lambda: groups.cluster(manifest), _as("cluster", manifest)
    )
    it.cases.create("G")
    group = groups.add("G", manifest).collection.groups[0].number
    yield Feature(f"`groups show`, {photos}", lambda: groups.get("G"), _as("groups", "show", "G"))
    yield Feature(
        f"`groups tag` and its suggestions, {photos}",
        lambda: (groups.tag("G", group, Tags(gender="male")), groups.examine("G", group)),
        _as("groups", "tag", "G", group, "--gender", "female"),
    )
    yield Feature(
        f"`groups search`, {photos}",
        lambda: groups.search("G", group),
        _as("groups", "search", "G", group),
    )


def _evaluating(it: Workspace, data: Path, scale: int, folder: Path) -> Iterator[Feature]:
    out, family = folder / "evaluation", it.models.pipeline().family
    yield Feature(
        f"`evaluate --gallery`, {it.gallery.counts()[1]} photos",
        lambda: it.evaluate(None, StudyOptions(matchers=[family])).export(out),
        _as("evaluate", "--gallery", "--matcher", family, "--out", out),
    )
    header, *rows = (data / "scores/rfw.csv").read_text().splitlines()
    drawn = np.random.default_rng(0).choice(rows, 20_000 * scale)
    (table := folder / "scores.csv").write_text("\n".join([header, *drawn]))
    yield Feature(
        f"`evaluate --scores`, {len(drawn):,} pairs",
        lambda: it.evaluate_scores(table).export(out),
        _as("evaluate", "--scores", table, "--out", out),
    )


def _records(it: Workspace, scale: int, folder: Path) -> Iterator[Feature]:
    gallery, records, faces = it.gallery, it.records, f"{it.gallery.counts()[1]:,} faces"
    real = [Record(path, path.stem) for path in sorted((FACES / "train").glob("*_2.jpg"))[:30]]
    it.enroll(*real)  # A merge reads the originals, which the synthetic records lack.
    subjects = (record.subject for record in real)
    yield Feature(
        f"`gallery list`, {faces}", lambda: list(gallery.each_subject("")), _as("gallery", "list")
    )
    yield Feature(
        f"`gallery list TEXT`, {faces}",
        lambda: list(gallery.each_subject("777")),
        _as("gallery", "list", "777"),
    )
    yield Feature(
        f"`gallery duplicates`, {faces}", it.duplicates.find, _as("gallery", "duplicates")
    )
    yield Feature(
        f"`gallery correct`, {faces}",
        lambda: records.correct(next(subjects), name="Ada Right"),
        lambda: [("gallery", "correct", next(subjects), "--name", "Ada Right")],
    )
    yield Feature(
        f"`gallery merge`, {faces}",
        lambda: records.merge(next(subjects), next(subjects)),
        lambda: [("gallery", "merge", next(subjects), next(subjects))],
    )

    def remove() -> None:
        kept = records.merge(next(subjects), next(subjects))
        records.remove_photo(kept.photos[1])

    yield Feature(
        f"`gallery merge` and `remove-photo`, {faces}",
        remove,
        lambda: [
            ("gallery", "merge", kept := next(subjects), next(subjects)),
            ("gallery", "remove-photo", kept, 2, "--yes"),
        ],
    )


def _reviewing(it: Workspace, scale: int, folder: Path) -> Iterator[Feature]:
    queue, numbers = it.review_queue, itertools.count(1)
    (couples := folder / "couples").mkdir()
    for number in range(1, 10 * scale + 1):
        couple = scene((portrait(number, "probes"), 20), (portrait(number + 1, "probes"), 260))
        Image.fromarray(couple).save(couples / f"couple-{number}.jpg")
    it.enroll(couples)
    waiting = f"{queue.count()} waiting, {it.gallery.counts()[1]:,} faces"

    def choose() -> None:
        number = next(numbers)
        queue.resolve(number, it.open_probe(queue.open(number), face=1))

    yield Feature(f"`gallery review`, {waiting}", queue.entries, _as("gallery", "review"))
    yield Feature(
        f"`gallery review choose`, {waiting}",
        choose,
        lambda: [("gallery", "review", "choose", next(numbers), "--face", 1)],
    )


def _piled_up(it: Workspace, scale: int, folder: Path) -> Iterator[Feature]:
    cases = it.cases
    cases.create("Model")
    cases.search("Model", FACES / "probes/D-016.jpg")
    (name,) = add_cases(it, 1, 100 * scale, is_photo_kept=True)
    case = f"a case of {100 * scale:,} probes"
    keys = (candidate.key for candidate in cases.get(name).probes[0].candidates)
    arrivals = (Record(path, path.stem) for path in sorted((FACES / "train").glob("*_1.jpg")))

    def decide() -> None:
        cases.save_draft(name, next(keys), _SAME)
        cases.commit(name)

    yield Feature(
        f"`enroll` a photo and `case leads`, {100 * scale:,} unsolved probes",
        lambda: (it.enroll(next(arrivals)), it.unsolved.new_leads()),
        lambda: [("enroll", next(arrivals).path), ("case", "leads")],
    )
    yield Feature(
        f"`case show`, {case}", lambda: cases.get(name).to_dict(), _as("case", "show", name)
    )
    yield Feature(
        f"`case note`, {case}",
        lambda: cases.add_note(name, "Seen"),
        _as("case", "note", name, "Seen"),
    )
    yield Feature(
        f"`case decide` and `commit`, {case}",
        decide,
        lambda: [("case", "decide", name, next(keys), "inconclusive"), ("case", "commit", name)],
    )
    log = f"{it.audit.count():,} entries, {it.gallery.counts()[1]:,} faces"
    yield Feature(f"`audit verify`, {log}", it.verify_audit, _as("audit", "verify"))
    yield Feature(f"`audit list`, {log}", lambda: it.read_log(50), _as("audit", "list"))


def _as(*words: object) -> Callable[[], Sequence[Sequence[object]]]:
    return lambda: [words]


def _typed(workspace: Workspace, feature: Feature) -> Callable[[], object]:
    facetool = (sys.executable, "-m", "facetool", "--workspace", workspace.folder)

    def type_them() -> None:
        for words in feature.commands():
            process(*facetool, *map(str, words))()

    return type_them


def _manifest(path: Path, records: list[Record]) -> Path:
    """Each subject gets a made-up name, since a report looks for names in what it prints."""
    rows = (
        f"{it.path},{it.subject},{_name(it.subject)},{it.tags.gender or ''}\n" for it in records
    )
    path.write_text("path,subject,name,gender\n" + "".join(rows))
    return path


def _name(subject: str) -> str:
    letters = subject.translate(str.maketrans(string.digits, "iouklmnprt"))
    return f"{letters[:5]} {letters[5:]}".title()


def _neighbours(paths: list[Path]) -> Iterator[tuple[Path, Path]]:
    return itertools.pairwise([*paths, paths[0]])


def _fresh(folder: Path) -> Iterator[Path]:
    while True:
        shutil.rmtree(folder, ignore_errors=True)
        yield folder
