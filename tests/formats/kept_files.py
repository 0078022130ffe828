"""Files as earlier releases wrote them. `tools.make_format_fixtures` adds to them."""

from pathlib import Path

from tests.faces import FACES

KEPT = Path(__file__).with_name("kept")
PROBE = FACES / "train/T-002_3.jpg"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
