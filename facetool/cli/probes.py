"""What `search` does with a video, and with a batch of files."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from facetool.cli.command import Call
from facetool.cli.options import TagOptions, option, refuse_given
from facetool.cli.output import Table, terminal_job, warn, warn_of
from facetool.extraction.probe import Probe
from facetool.imaging.edit import Edit
from facetool.imaging.face import FaceChoice
from facetool.intake.record import Eyes, Failure
from facetool.wording import LEAD_NOTICE
from facetool.workspace.api import Workspace
from facetool.workspace.batch import BATCH_HEADERS

_TIME = re.compile(r"(\d{1,6}:){0,2}\d{1,6}(\.\d+)?")
_AT = "Search with the video's frame at this time: 62.5 or 0:01:02.5."
_WHOLE = "With --at, follow the face and search with its whole track."
_TRACK = "Search with this track of a video's faces. Repeat it for one person's tracks."


def _parse_time(text: str) -> float:
    if not _TIME.fullmatch(text):
        raise typer.BadParameter("give seconds, such as 62.5, or a time such as 0:01:02.5")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


@dataclass
class VideoOptions:
    """The options that say what to take from a video."""

    at: Annotated[float | None, option("TIME", _AT, parser=_parse_time)] = None
    whole_track: Annotated[bool, typer.Option("--whole-track", help=_WHOLE)] = False
    track: Annotated[list[int] | None, option("N", _TRACK, min=1)] = None

    @property
    def given(self) -> dict[str, object]:
        return {
            "--at": self.at is not None,
            "--whole-track": self.whole_track,
            "--track": self.track,
        }

    def check(self, face: FaceChoice, eyes: Eyes | None) -> None:
        """Refuse a mixture of the two ways to choose: by a frame, and by a track's number."""
        if self.track:
            refuse_given({"--at": self.at is not None, "--face": face}, "--track names the face")
        if self.at is None:
            in_a_frame = {"--face N": isinstance(face, int), "--eyes": eyes}
            refuse_given(in_a_frame, "it is for one frame, so give --at too")

    def stills(
        self, workspace: Workspace, path: Path, face: FaceChoice, eyes: Eyes | None, edit: Edit
    ) -> list[Probe]:
        """Open the frame or the track that was asked for, or list the tracks and exit."""
        from facetool.groups.footage import (
            SeveralTracksError,
        )  # A photo's search starts without it.

        try:
            with terminal_job() as job:
                video = workspace.probes.open_video(path, job)
                if self.at is None:
                    stills = video.track(self.track or (), face, edit, job)
                else:
                    frame = video.frame(self.at, face, eyes, edit, job)
                    stills = video.follow(frame, job) if self.whole_track else [frame]
        except SeveralTracksError as error:
            warn(f"facetool: {path}: {error.why}.", *(f"  {it}" for it in error.tracks))
            warn("--track N chooses one of them, and --at TIME with --face a single frame.")
            raise typer.Exit(1) from None
        warn(video.problem and f"check: {path}: {video.problem}")
        return stills


def search_batch(
    call: Call,
    scheduler: str | None,
    paths: list[Path],
    typed: TagOptions,
    case: str | None,
    matcher: str,
    top: int,
    face: FaceChoice,
    edit: Edit,
) -> None:
    """Search with each file, and print one list. Exit with 1 if any could not be searched."""
    probes = call.open(scheduler).probes
    with terminal_job() as job:
        batch = probes.search_all(
            *paths,
            tags=typed.over,
            case=case,
            matcher=matcher,
            top=top,
            face=face,
            edit=edit,
            job=job,
        )
    warn_of("skipped", batch.skipped)
    warn_of("check", [Failure(str(it.path), why) for it in batch.searches for why in it.cautions])
    warn_of("failed", [Failure(str(it.path), it.error) for it in batch.searches if it.error])
    table = Table(BATCH_HEADERS, (it.row for it in batch.searches if not it.error))
    lines = (table, "", batch.summary, batch.chance, LEAD_NOTICE)
    call.show(batch, *lines if batch.searched else [batch.summary])
    if batch.failed:
        raise typer.Exit(1)
