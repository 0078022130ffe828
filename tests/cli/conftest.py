import json
from types import SimpleNamespace

import pytest

from facetool.cli.main import run


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(code=stop.value.code, out=out, err=err, json=parsed)

    return call


@pytest.fixture
def run_enrolled(cli, enrolled):
    """Runs a command in the enrolled workspace, and requires that it succeeds."""

    def call(*arguments):
        done = cli("--workspace", enrolled.folder, *arguments)
        assert done.code == 0, done.err
        return done

    return call
