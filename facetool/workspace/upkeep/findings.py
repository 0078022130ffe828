"""What a check of a workspace has found, and what became of it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

Part = Literal["database", "audit", "original", "thumbnail", "templates", "model", "leftover"]
FROM_BACKUP = "It cannot be derived: restore a backup"


@dataclass(frozen=True)
class Finding:
    """One problem that a check found."""

    part: Part
    path: str
    problem: str
    remedy: str
    """What was done, if `is_mended`, or else what the user can do."""

    is_mended: bool = False

    @property
    def is_damage(self) -> bool:
        """Whether harm remains. A leftover only takes up room, and changes no result."""
        return not self.is_mended and self.part != "leftover"

    def __str__(self) -> str:
        state = "Damaged" if self.is_damage else "Mended" if self.is_mended else "Left over"
        return f"{state}: {self.path}: {self.problem}. {self.remedy}."

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def derivable(part: Part, path: object, problem: str, done: str, is_mended: bool) -> Finding:
    """Return the finding for a problem that a check can mend. `done` says how it was mended."""
    remedy = done if is_mended else "`facetool gallery check` mends it where it may write"
    return Finding(part, str(path), problem, remedy, is_mended)


@dataclass(frozen=True)
class WorkspaceCheck:
    """Everything that one check of a workspace found."""

    findings: list[Finding]

    @property
    def is_sound(self) -> bool:
        return not any(finding.is_damage for finding in self.findings)

    @property
    def summary(self) -> str:
        mended = sum(finding.is_mended for finding in self.findings)
        damaged = sum(finding.is_damage for finding in self.findings)
        if damaged:
            return f"Damage remains. Mended: {mended:,}. Not mended: {damaged:,}."
        return f"Mended: {mended:,}. No damage remains." if mended else "No damage was found."

    def moved(self, old: Path, new: Path) -> "WorkspaceCheck":
        """Return the findings with their paths changed from the folder `old` to `new`."""
        return WorkspaceCheck(
            [replace(it, path=it.path.replace(str(old), str(new))) for it in self.findings]
        )

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.is_sound, "findings": [it.to_dict() for it in self.findings]}
