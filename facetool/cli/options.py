"""The options that several commands share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from facetool.errors import FacetoolError
from facetool.imaging.edit import TONES, Edit
from facetool.imaging.face import FaceChoice
from facetool.intake.manifest import MappedManifest
from facetool.intake.record import Eyes
from facetool.intake.table import TableMapping
from facetool.tags import MAX_AGE, NO_TAGS, Tags


def option(metavar: str, help_text: str, **settings: Any) -> Any:
    """Declare an option that takes a value, and is named after its parameter."""
    return typer.Option(metavar=metavar, help=help_text, **settings)


def argument(help_text: str, **settings: Any) -> Any:
    """Declare a positional argument."""
    return typer.Argument(help=help_text, **settings)


@contextmanager
def wrong_usage_of(name: str) -> Iterator[None]:
    """Report a value that the block refuses as wrong usage of the named option."""
    try:
        yield
    except FacetoolError as error:
        raise typer.BadParameter(str(error), param_hint=name) from None


def refuse_given(values: Mapping[str, object], why: str) -> None:
    """Report wrong usage of the first of these options, by name, that was given."""
    for name, value in values.items():
        if value:
            raise typer.BadParameter(why, param_hint=name)


def parse_face(text: str) -> FaceChoice:
    """Read `central`, `largest` or a face's number."""
    match text.lower():
        case "central":
            return "central"
        case "largest":
            return "largest"
        case number if number.isdecimal():
            return int(number)
    raise typer.BadParameter("give central, largest or a face's number", param_hint="--face")


def _parse_eyes(text: str) -> Eyes:
    try:
        left_x, left_y, right_x, right_y = map(float, text.split(","))
    except ValueError:
        raise typer.BadParameter("the eyes are four numbers: X1,Y1,X2,Y2") from None
    return (left_x, left_y), (right_x, right_y)


def eyes_option(help_text: str) -> Any:
    """Declare an option whose value is the two eyes, in pixels."""
    return option("X1,Y1,X2,Y2", help_text, parser=_parse_eyes)


def _check_stretch(stretch: float | None) -> float | None:
    with wrong_usage_of("--stretch"):
        return None if stretch is None else Edit(stretch=stretch).stretch


_WORKSPACE = "The workspace folder. Default: FACETOOL_WORKSPACE, else your data folder."
_FACE = "Which face to take from a photo with several; N counts from the left."
_STRETCH = "Multiply the width by this, to undo a squeeze: 2 for a half-width recording."
_COLUMN = "What a table's column holds, such as Nr=subject or Notes=ignore; repeatable."
_DATES = "How a table's 01/02/1990 is to be read."

WorkspaceOption = Annotated[Path | None, option("DIR", _WORKSPACE)]
SchedulerOption = Annotated[str | None, option("ADDRESS", "Read the photos on this Dask cluster.")]
MatcherOption = Annotated[str, option("NAME", "auto, or a name from `models list`.")]
FaceOption = Annotated[Any, option("central|largest|N", _FACE, parser=parse_face)]
"""A `FaceChoice`. Typer takes no union, so what a parser returns is declared as `Any`."""

StretchOption = Annotated[float | None, option("FACTOR", _STRETCH, callback=_check_stretch)]
RaceOption = Annotated[str | None, typer.Option(help="The probe's race, if known.")]
TagOption = Annotated[
    list[str] | None, option("COLUMN=VALUE", "A further tag, such as region=north.")
]
SheetOption = Annotated[str | None, option("NAME", "The workbook's sheet to read.")]
ColumnOption = Annotated[list[str] | None, option("HEADER=MEANING", _COLUMN)]


@dataclass
class TagOptions:
    """The options that tag a probe."""

    gender: Annotated[str | None, typer.Option(help="The probe's gender, if known.")] = None
    race: RaceOption = None
    age: Annotated[
        int | None, typer.Option(min=0, max=MAX_AGE, help="The age in the photo, if known.")
    ] = None
    tag: TagOption = None

    def __post_init__(self) -> None:
        if any("=" not in tag for tag in self.tag or ()):
            raise typer.BadParameter("write it as COLUMN=VALUE", param_hint="--tag")
        with wrong_usage_of("--tag"):
            self.over(NO_TAGS)

    def over(self, recorded: Tags) -> Tags:
        """Return a record's tags, with each one that was typed put in its place."""
        other = dict(tag.split("=", 1) for tag in self.tag or ())
        return recorded.overridden(self.gender, self.race, self.age, other)


@dataclass
class EditOptions:
    """The options that edit a probe before its faces are sought."""

    crop: Annotated[str | None, option("L,T,R,B", "Look only in this part, in pixels.")] = None
    turn: Annotated[int, option("DEGREES", "Turn clockwise, after any crop.")] = 0
    mirror: Annotated[bool, typer.Option("--mirror", help="Exchange left and right.")] = False
    stretch: StretchOption = None
    gamma: Annotated[float, option("FACTOR", "From 0.25 to 4. Above 1 lightens the shadows.")] = 1.0
    contrast: Annotated[float, option("FACTOR", "From 0.25 to 4, about mid-grey.")] = 1.0
    brightness: Annotated[float, option("LEVELS", "Add from -100 to 100 levels, of 255.")] = 0.0

    def edit(self) -> Edit:
        """Return the edit that they make together."""
        try:
            left, top, right, bottom = map(int, self.crop.split(",")) if self.crop else (0,) * 4
        except ValueError:
            raise typer.BadParameter("a crop is four whole numbers", param_hint="--crop") from None
        if self.turn % 90:
            raise typer.BadParameter("give 90, 180 or 270", param_hint="--turn")
        crop = (left, top, right, bottom) if self.crop else None
        edit = Edit(crop, self.turn // 90 % 4, self.stretch or 1.0, self.mirror)
        for name in TONES:
            with wrong_usage_of(f"--{name}"):
                edit = replace(edit, **{name: getattr(self, name)})
        return edit


class DateOrder(StrEnum):
    """The values of `--dates`."""

    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


@dataclass
class TableOptions:
    """The options that settle what a table leaves open."""

    dates: Annotated[DateOrder | None, typer.Option(case_sensitive=False, help=_DATES)] = None
    sheet: SheetOption = None
    column: ColumnOption = None

    def mapped(self, path: Path) -> Path | MappedManifest:
        """Return the path, together with how to read it if any of the options was given."""
        if any("=" not in column for column in self.column or ()):
            raise typer.BadParameter("write it as HEADER=MEANING", param_hint="--column")
        if not (self.dates or self.sheet or self.column):
            return path
        pairs = (column.rsplit("=", 1) for column in self.column or ())
        meanings: dict[str | int, str] = {header: it.strip().lower() for header, it in pairs}
        day_first = None if self.dates is None else self.dates is DateOrder.DAY_FIRST
        return MappedManifest(path, TableMapping(meanings, day_first, self.sheet))
