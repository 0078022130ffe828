"""From what a table's row says about a person to tags."""

import functools
import re
from collections.abc import Mapping

from facetool.tags import Tags, is_doubtful, slug

COLUMNS = {
    "gender": "sex sexcode gendercode sexgender gendersex",
    "race": "rac racecode raceethnicity raceorethnicity",
    "ethnicity": "ethnicgroup ethnicorigin ethnicitycode",
    "hispanic": "ishispanic hispanicorigin hispaniclatino hispanicorlatino latino",
    "age": "ageyears ageinyears ageatphoto",
}
_YES = {"y", "yes", "true", "t", "1"}
_NO = {"n", "no", "false", "0", "nh"}
_NOT_HISPANIC = re.compile(r"no[nt]-?(of-)?(hispanic|latino)(-or|-latin[oax]|-origin)*")


def row_tags(cells: Mapping[str, str], age: int | str | None, further: Mapping[str, str]) -> Tags:
    """Return the tags of a row, from its cells by column name, its age and its further tags."""
    race, ethnicity = _race_and_ethnicity(
        cells.get("race", ""), cells.get("ethnicity", ""), cells.get("hispanic", "")
    )
    return Tags(cells.get("gender"), race, age, {**further, "ethnicity": ethnicity or ""})


@functools.lru_cache(maxsize=1024)
def _race_and_ethnicity(race: str, ethnicity: str, hispanic: str) -> tuple[str | None, str | None]:
    """Combine the three columns into a race label and an ethnicity label.

    US records code most Hispanic people as white, and say Hispanic in a column of its own. They
    join the paper's Hispanic cohort. Any other race stands, with the ethnicity beside it.
    """
    answers = [_is_hispanic(ethnicity), slug(hispanic) != "f" and _is_hispanic(hispanic)]
    label = None if _NOT_HISPANIC.fullmatch(slug(race)) else Tags(race=race).race
    if True in answers:
        return ("hispanic", None) if label in (None, "white", "hispanic") else (label, "hispanic")
    others = [it for it, no in zip((ethnicity, hispanic), answers, strict=True) if no is None]
    return label, " ".join(filter(None, (Tags(race=it).race for it in others))) or None


def _is_hispanic(answer: str) -> bool | None:
    word = slug(answer)
    if word in _YES or Tags(race=answer).race == "hispanic":
        return True
    return False if word in _NO or _NOT_HISPANIC.fullmatch(word) else None


def unusual_labels(tags: Tags) -> list[str]:
    """Return a note for each gender or race that may be a mistake."""
    return [
        f"the {demographic} '{label}' fits no usual cohort, so it is a cohort of its own"
        for demographic, label in (("gender", tags.gender), ("race", tags.race))
        if label and is_doubtful(demographic, label)
    ]
