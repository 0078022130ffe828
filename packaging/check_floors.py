"""Run the tests with every direct dependency at the lowest version that pyproject.toml allows.

Any arguments go to pytest. Run it with Python 3.11, for which the oldest versions have wheels.
"""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_USERS_EXTRAS = ("heic", "video", "dask")


def floors() -> list[str]:
    """Return each requirement of the program and its users' extras, pinned to its floor."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    required = [*project["dependencies"], *(it for name in _USERS_EXTRAS for it in extras[name])]
    if open_ended := [it for it in required if ">=" not in it]:
        raise SystemExit(f"These have no floor: {', '.join(open_ended)}")
    return [it.replace(">=", "==", 1) for it in required]


def main() -> None:
    environment = ROOT / "build" / "floors"
    venv.create(environment, clear=True, with_pip=True)
    python = environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    os.environ.pop("PIP_CONSTRAINT", None)  # It would hold the versions that CI tests.
    install = ["pip", "install", "--quiet", "--no-compile", "--editable", ".[test]", *floors()]
    for arguments in (install, ["pytest", *sys.argv[1:]]):
        if status := subprocess.call([python, "-m", *arguments], cwd=ROOT):
            sys.exit(status)


if __name__ == "__main__":
    main()
