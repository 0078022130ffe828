"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from facetool.errors import FacetoolError
from facetool.imaging.edit import Edit
from facetool.imaging.face import FaceChoice
from facetool.intake.record import Eyes
from facetool.tags import MAX_AGE, Tags
from facetool.workspace.api import Workspace

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        metavar="DIR",
        help="The workspace folder. Default: FACETOOL_WORKSPACE, else your data folder.",
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Read the photos on this Dask cluster."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
FaceOption = Annotated[
    str | None,
    typer.Option(
        "--face",
        metavar="central|largest|N",
        help="Which face to take from a photo with several; N counts from the left.",
    ),
]
StretchOption = Annotated[
    float | None,
    typer.Option(
        "--stretch",
        metavar="FACTOR",
        help="Multiply the width by this, to undo a squeeze: 2 for a half-width recording.",
    ),
]
GenderOption = Annotated[str | None, typer.Option("--gender", help="The probe's gender, if known.")]
RaceOption = Annotated[str | None, typer.Option("--race", help="The probe's race, if known.")]
AgeOption = Annotated[
    int | None, typer.Option("--age", min=0, max=MAX_AGE, help="The age in the photo, if known.")
]
TagOption = Annotated[
    list[str] | None,
    typer.Option("--tag", metavar="COLUMN=VALUE", help="A further tag, such as region=north."),
]
MatcherOption = Annotated[
    str, typer.Option("--matcher", metavar="NAME", help="auto, or a name from `models list`.")
]


def open_workspace(
    context: typer.Context, folder: Path | None, scheduler: str | None = None
) -> Workspace:
    """`--workspace` may stand before the command or after it."""
    return context.with_resource(
        Workspace(folder or context.obj["workspace"], context.obj["examiner"], scheduler=scheduler)
    )


def parse_face(text: str | None) -> FaceChoice:
    match text and text.lower():
        case None:
            return None
        case "central":
            return "central"
        case "largest":
            return "largest"
        case str(number) if number.isdecimal():
            return int(number)
    raise typer.BadParameter("give central, largest or a face's number", param_hint="--face")


def parse_eyes(text: str | None) -> Eyes | None:
    if text is None:
        return None
    try:
        left_x, left_y, right_x, right_y = map(float, text.split(","))
    except ValueError:
        raise typer.BadParameter("the eyes are four numbers: X1,Y1,X2,Y2") from None
    return (left_x, left_y), (right_x, right_y)


def parse_edit(crop: str | None, turn: int, stretch: float | None = None) -> Edit:
    try:
        left, top, right, bottom = map(int, crop.split(",")) if crop else (0,) * 4
    except ValueError:
        raise typer.BadParameter("a crop is four whole numbers", param_hint="--crop") from None
    if turn % 90:
        raise typer.BadParameter("give 90, 180 or 270", param_hint="--turn")
    box = (left, top, right, bottom) if crop else None
    return Edit(box, turn // 90 % 4, parse_stretch(stretch) or 1.0)


def parse_stretch(stretch: float | None) -> float | None:
    try:
        return None if stretch is None else Edit(stretch=stretch).stretch
    except FacetoolError as error:
        raise typer.BadParameter(str(error), param_hint="--stretch") from None


def parse_tags(
    gender: str | None, race: str | None, age: int | None, more: list[str] | None
) -> dict[str, Any]:
    """Return the arguments of `Tags` as they were typed, so that `unknown` can replace a record's."""
    if any("=" not in tag for tag in more or ()):
        raise typer.BadParameter("write it as COLUMN=VALUE", param_hint="--tag")
    other = dict(tag.split("=", 1) for tag in more or ())
    try:
        Tags(gender, race, age, other)
        return {"gender": gender, "race": race, "age": age, "other": other}
    except FacetoolError as error:
        raise typer.BadParameter(str(error), param_hint="--tag") from None
