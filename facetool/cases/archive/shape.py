"""What an archive's entries must look like before anything relies on them."""

import json
import re
from typing import Any

from facetool.audit.log import Entry
from facetool.audit.redaction import parts_of
from facetool.cases.opinion import CONCLUSIONS, MAX_NOTE_LENGTH, Opinion
from facetool.imaging.decode import IMAGE_EXTENSIONS
from facetool.imaging.edit import LEAST_STRETCH, MOST_STRETCH
from facetool.imaging.face import Face
from facetool.tags import Tags

_DEEPEST = 12
_LONGEST_FACT = 200


def fits(value: Any, shape: Any) -> bool:
    """A shape is a type, a pattern, a test, a tuple of choices, `[item]`, or a dict of shapes.

    A dict may have further keys, and may lack one that ends in `?`.
    """
    match shape:
        case type():
            return type(value) is shape
        case re.Pattern():
            return isinstance(value, str) and bool(shape.fullmatch(value))
        case tuple():
            return any(fits(value, choice) for choice in shape)
        case list():
            return isinstance(value, list) and all(fits(item, shape[0]) for item in value)
        case dict():
            return isinstance(value, dict) and all(
                fits(value[name], inner) if (name := key.rstrip("?")) in value else name != key
                for key, inner in shape.items()
            )
    return bool(shape(value)) if callable(shape) else value is shape


def _number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e12


def _rate(value: Any) -> bool:
    return _number(value) and 1e-100 < value <= 1


def _point(value: Any) -> bool:
    return fits(value, [_number]) and len(value) == 2


def _face(value: Any) -> bool:
    shape = {"points": [_point], "confidence": _number, "manual": bool}
    return (
        fits(value, shape)
        and Face(**value).eye_distance > 0.1
        and abs(Face(**value).points).max() < 1e6
    )


def _stretch(value: Any) -> bool:
    return _number(value) and LEAST_STRETCH <= value <= MOST_STRETCH


def _histogram(value: Any) -> bool:
    shape = {"counts": [lambda n: _number(n) and n >= 0], "edges": [_number]}
    return fits(value, shape) and len(value["edges"]) == len(value["counts"]) + 1


def _curve(value: Any) -> bool:
    shape = {"name": str, "population": str, "scores": [_number], "density": [_number]}
    return fits(value, shape) and len(value["scores"]) == len(value["density"]) > 0


def _opinion(value: Any) -> bool:
    shape = {
        "conclusion": lambda it: type(it) is int and it in CONCLUSIONS,
        "note": str,
        "checklist?": lambda it: isinstance(it, dict) and fits([*it.values()], [{"note": str}]),
        "marks?": [{"on_probe": _point, "on_candidate": _point, "photo": str, "note": str}],
    }
    return fits(value, shape) and bool(Opinion.from_dict(value))


def _tags(value: Any) -> bool:
    return fits(value, {"other": dict}) and bool(Tags(**value))


def _unmarked(shape: dict[str, Any]) -> dict[str, Any]:
    """With no marker by which a reader would take it for a gap, or for a withheld part."""
    return shape | {"expunged?": False, "masked?": False, "withheld?": False}


HEAD = re.compile(r"\d{1,18}:[0-9a-f]{64}")
_ID = re.compile("[0-9a-f]{12,32}")
_SHA256 = re.compile("[0-9a-f]{64}")
_KEY = re.compile("[A-Z]{4}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.ASCII)
_WHO = re.compile("[^\0-\x1f\ud800-\udfff]{1,1000}")
_GAP = {"expunged": True}
_EDIT = {
    "crop": (None, lambda it: fits(it, [int]) and len(it) == 4),
    "turns": int,
    "stretch?": _stretch,
}
_PHOTO = _unmarked(
    {
        "sha256": _SHA256,
        "original": (None, str),
        "face": _face,
        "date?": (None, str),
        "edit?": _EDIT,
    }
)
_VIDEO = (None, {"sha256": _SHA256, "timestamp": str})
_POOL = {
    "group": int,
    "size": int,
    "members": str,
    "caution": (None, str),
    "photos": [(_GAP, _PHOTO | {"file_name": str, "video": _VIDEO})],
}
_PROBE = _unmarked(
    {
        "video?": _VIDEO,
        "sha256": _SHA256,
        "face": _face,
        "eyes": lambda it: fits(it, [_point]) and len(it) == 2,
        "eyes_marked_by_hand": bool,
        "edit": _EDIT,
        "quality": {"summary": str, "warning": (None, str)},
    }
)
_LISTED = {"key": _KEY, "photos?": [(_GAP, _PHOTO)], "subject?": str, "name?": str}
_FIGURES = {
    "rank": int,
    "score": _number,
    "fmr": (None, _rate),
    "fpir?": (None, _rate),
    "stands_out?": bool,
    "poor?": str,
    "why_unrated?": str,
    "fmr_is_bound": bool,
    "fmr_population": (None, str),
    "expected_unrelated": (None, _number),
}
_ANY_SEARCH = {
    "probe": (_GAP, _PROBE),
    "tags": _tags,
    "gallery": {"subjects": int, "photos": int, "rows": int},
    "top": int,
    "pool?": _POOL,
    **dict.fromkeys(("matcher", "requested_matcher", "matcher_version", "reason"), str),
}
_WHOLE_SEARCH = {
    "candidates": [_LISTED | _FIGURES],
    "histogram": _histogram,
    "curves": [_curve],
    "card": [lambda it: fits(it, [str]) and len(it) == 2],
    "notes": [str],
    "stands_out": bool,
    "gallery_rates_version": (None, str),
    **dict.fromkeys(("verdict", "explanation", "templates", "facetool"), str),
}
_ELSEWHERE = {
    "uid": _ID,
    "probe": _ID,
    "at": _TIME,
    "examiner": str,
    "matcher": str,
    "tags": _tags,
    "all_ranks_viewed": bool,
}
_TEXT = {"text": lambda it: isinstance(it, str) and len(it) <= 10 * MAX_NOTE_LENGTH}
_STATE = {"probe": (_GAP, _PROBE | _PHOTO | {"file_name": str})}
_SOURCES = {"sources": [(_GAP, {"path": str})]}
_FACES_BY_GROUP = [lambda it: fits(it, [(int, [int])]) and [*map(type, it)] == [int, list]]
_DECISION = {
    "moved": _FACES_BY_GROUP,
    "held": _FACES_BY_GROUP,
    "confirmed?": [int],
    "tags?": _tags,
}

# For each action that belongs to a case, the shapes of its facts and of its details.
_ACTIONS: dict[str, tuple[Any, Any]] = {
    "open-case": ({"blind": bool, "review_copy?": bool}, {"name": str}),
    "note": ({}, _TEXT),
    "add-probe": ({"probe": _ID}, _STATE),
    "correct-probe": ({"probe": _ID}, _STATE),
    "note-features": ({"probe": _ID}, _TEXT),
    "unblinding": ({"probe": _ID, "cause": str, "cause_by": str, "cause_at": _TIME}, {}),
    "search": (
        {"probe": _ID},
        (
            _unmarked(_ANY_SEARCH | _WHOLE_SEARCH),
            _ANY_SEARCH | {"masked": True, "candidates": [_LISTED]},
        ),
    ),
    "view-ranks": ({"search": _ID}, {}),
    "view": ({"probe": _ID, "candidate": _KEY}, {}),
    "decide": (
        {"probe": _ID, "candidate": _KEY, "blind": bool},
        ({"withheld": True, "opinion?": _opinion}, _unmarked({"opinion": _opinion})),
    ),
    "add-files": ({"files": int, "sources": int}, _SOURCES | {"stretch?": _stretch}),
    "remove-files": ({"files": int}, _SOURCES),
    "group-faces": ({"faces": int, "groups": int, "matcher": str}, {}),
    "decide-groups": (
        {"kind": re.compile("merge|split|move|confirm|tag"), "group": int},
        _DECISION,
    ),
    "undo-groups": ({"decision": _ID}, {}),
    "examine-group": ({"group": int, "matcher": str, "suggestions": int}, {}),
    "export": ({"kind": str}, {"searches_elsewhere?": [_ELSEWHERE]}),
    "import": ({"source_head": HEAD}, {}),
    **dict.fromkeys(("close", "reopen", "hold", "release", "reveal", "gap"), ({}, {})),
}
_ENTRY = {"uid": _ID, "case_id": _ID, "at": _TIME, "examiner": _WHO, "account": _WHO}


def problem_with(entry: Entry) -> str | None:
    """Making a face, tags or an opinion from a misshapen part raises, as it would in a case."""
    if not (isinstance(entry.action, str) and entry.action in _ACTIONS):
        return "is not something that is done in a case"
    facts, details = _ACTIONS[entry.action]
    if not (
        fits(vars(entry), _ENTRY | {"facts": facts, "details": details})
        and fits([*entry.facts.values()], [(None, bool, int, _short_text)])
        and fits(entry.details, {"probe?": dict})
        and _depth(entry.details) <= _DEEPEST
        and json.dumps(entry.details, allow_nan=False)  # SQLite reads only strict JSON.
    ):
        return "is not in the form that facetool writes"
    for part in parts_of(entry.details):
        if not fits(part, {"sha256?": _SHA256, "image_sha256?": _SHA256, "key?": _KEY}):
            return "has a malformed hash or key"
        if part.get("original") is not None:
            sha256 = part.get("sha256", "")
            addresses = [f"{sha256[:2]}/{sha256}{extension}" for extension in IMAGE_EXTENSIONS]
            if not sha256 or part["original"] not in addresses:
                return "gives a photo an address other than its hash"
    return None


def _short_text(value: Any) -> bool:
    return isinstance(value, str) and len(value) <= _LONGEST_FACT


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
