"""The manual's commands and code are run, a page at a time and in order, in one workspace."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import typer

import facetool
from facetool import Opinion, Workspace
from facetool.cli.main import app, run
from tests.doc_files import write_example_files
from tests.faces import FACES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
    "optional-dependencies"
]

# These would reach the network or wait in a window, so their options are only parsed.
ONLY_PARSED = re.compile(r"facetool$|facetool models get |.* --scheduler ")
# These install, start servers or take minutes. What they name in this project must exist.
NOT_RUN = re.compile(
    r"(python3?|pip|pytest|dask|xvfb-run|install|ln|\.ci/run|packaging/\S+\.sh)( |$)"
)
# What a reader would replace with something of their own. dlib's weights may not be installed.
STAND_INS = {
    "administration.md": {"DIR": "model", "NAME": "mine", "/media/safe/monday": "monday"},
    "cases.md": {"CKWQ": lambda it: it.cases.get("2027/14").probes[0].candidates[0].key},
    "evaluation.md": {"dlib": "lbp"},
    "guide.md": {
        name: str(FACES / f"train/T-001_{number}.jpg")
        for number, name in enumerate(["door.jpg", "till.jpg", "street.jpg"], 1)
    },
    "groups.md": {"412": "12", "413": "13"},
}


def find_a_lead(workspace):
    workspace.cases.create("2027/14")
    top = workspace.cases.search("2027/14", "still.jpg", top=1).probe.candidates[0]
    workspace.cases.save_draft("2027/14", top.key, Opinion(2, note="The ears agree."))
    workspace.cases.commit("2027/14")


# What an earlier page has told the reader to do.
FIRST = {
    "galleries.md": lambda it: it.enroll("couples"),
    "groups.md": lambda it: it.cases.create("2027/14"),
    "reports.md": find_a_lead,
}


def blocks(page):
    """The (language, text) of each. With no language, a block of commands is still a shell's."""
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text("utf-8"), re.S | re.M)
    return [
        (language or ("sh" if re.match("facetool|python", text) else ""), text)
        for language, text in found
    ]


def commands(text):
    """Each as its words, less `.venv/bin/` and the brackets round an optional part."""
    for line in re.split(r"\n|&&", text.replace("\\\n", " ").replace(".venv/bin/", "")):
        if words := shlex.split(re.sub(r"\[(--[^]]*)\]", r"\1", line), comments=True):
            yield words


def parse(words):
    command = typer.main.get_command(app)
    context = command.make_context("facetool", words[1:])
    while rest := [*getattr(context, "_protected_args", ()), *context.args]:
        name, command, rest = command.resolve_command(context, rest)
        context = command.make_context(name, rest, context)


def check_names(words):
    """The extras, scripts and modules that a command names exist, with the options shown."""
    line = " ".join(words)
    assert NOT_RUN.match(line), f"no rule says what to do with: {line}"
    for extras in re.findall(r"(?:\.|facetool)\[(.*?)\]", line):
        assert set(extras.split(",")) <= set(EXTRAS), line
    paths = re.findall(r"(?:packaging|\.ci|tests)/\S+", line)
    modules = re.findall(r"-m ((?:benchmarks|tools)\S+)", line)
    for name in paths + [module.replace(".", "/") for module in modules]:
        choices = (ROOT / name / "__main__.py", ROOT / f"{name}.py", ROOT / name)
        files = [file for file in choices if file.exists()]
        assert files, f"{name} does not exist"
        for option in re.findall(r" (--[\w-]+)", line):
            assert f'"{option}"' in files[0].read_text("utf-8"), f"{name} has no {option}"


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    write_example_files(folder)
    return folder


@pytest.fixture
def desk(tmp_path, monkeypatch, example_files, enrolled_folder):
    """The examples' files, a workspace with the demo's gallery, and no display."""
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "desk"))
    folder = shutil.copytree(enrolled_folder, tmp_path / "workspace")
    monkeypatch.setenv("FACETOOL_WORKSPACE", str(folder))
    monkeypatch.setattr("facetool.cli.demo.has_display", lambda: False)


def in_workspace(action):
    with Workspace() as workspace:
        return action(workspace)


def follow(text, stand_ins):
    for words in commands(text):
        if words[0] != "facetool":
            check_names(words)
        elif ONLY_PARSED.match(" ".join(words)):
            parse(words)
        else:
            filled = [stand_ins.get(word, word) for word in words[1:]]
            with pytest.raises(SystemExit) as stop:
                run([in_workspace(word) if callable(word) else word for word in filled])
            assert stop.value.code == 0, shlex.join(words)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"sh", "python"} & dict(blocks(page)).keys()],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, desk, capsys):
    if page.name in FIRST:
        in_workspace(FIRST[page.name])
    for language, text in blocks(page):
        if language == "sh":
            follow(text, STAND_INS.get(page.name, {}))
        elif language == "python":
            with Workspace() as workspace:
                exec(text, {"workspace": workspace})
    if page.name == "reference.md":
        printed = capsys.readouterr().out
        assert "1 D-016" in printed
        assert "1 decision committed" in printed


@pytest.mark.parametrize(
    ("drifted", "complaint"),
    [
        ("facetool search probe.jpg --sex female", "--sex"),
        ("facetool search gone.jpg", "gone.jpg"),
        ("facetool models get sface --force", "--force"),
        ("facetool enrol mugshots.csv --scheduler ADDRESS", "enrol"),
        ("pip install '.[heif]'", "heif"),
        ("python -m benchmarks.speed DATA [--quick]", "has no --quick"),
        ("python packaging/gone.py", "does not exist"),
        ("make install", "no rule"),
    ],
)
def test_an_example_that_has_drifted_fails(drifted, complaint, desk):
    with pytest.raises(Exception, match=complaint):
        follow(drifted, {})


@pytest.mark.parametrize("name", facetool.__all__)
def test_the_reference_documents_each_exported_name(name):
    assert re.search(rf"`{name}[`(]", (ROOT / "docs/reference.md").read_text("utf-8"))


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest.*$", (ROOT / "README.md").read_text("utf-8"), re.M)
    assert command in (ROOT / ".ci/run").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
