"""Where the files that ship with facetool are, and how to get the parts that do not."""

import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries these inside the package; a checkout has them beside the package.
_ROOT = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent
RESOURCES, MANUAL = _ROOT / "resources", _ROOT / "docs"
MODELS = RESOURCES / "models"
DEMO = RESOURCES / "demo"


def missing_extra(name: str) -> str:
    """Say how to get an extra, in words that follow "needs". A desktop build has no pip."""
    if getattr(sys, "frozen", False):
        return f"the {name} extra, which this desktop build lacks. See Extras in its install.md"
    return f"the {name} extra: pip install 'facetool[{name}]'"
