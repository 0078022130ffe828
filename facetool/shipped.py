"""Where the files that ship with facetool are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries resources/ inside the package; a checkout has it beside the package.
RESOURCES = (_PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent) / "resources"
MODELS = RESOURCES / "models"
DEMO = RESOURCES / "demo"
