"""Telling a network drive, on which a live workspace is not safe."""

import sys
from pathlib import Path

from facetool.errors import FileError

_NETWORK_FILE_SYSTEMS = frozenset(
    {"afpfs", "afs", "beegfs", "ceph", "cifs", "davfs", "glusterfs", "gpfs", "gvfsd-fuse"}
    | {"lustre", "nfs", "nfs4", "rclone", "s3fs", "smb3", "smbfs", "sshfs", "webdav"}
)
_REFUSAL = (
    "this is on a network drive, where a workspace's database can be corrupted. Keep the workspace "
    "on this computer's own disk, and only its backups here. `facetool gallery restore THIS_FOLDER "
    "--workspace LOCAL_FOLDER` copies one from here"
)


def require_local(folder: Path) -> None:
    """Refuse a folder on a network drive: SQLite's write-ahead log needs one computer's memory."""
    if _is_remote(folder):
        raise FileError(folder, _REFUSAL)


def _is_remote(folder: Path) -> bool:
    path = folder.resolve()
    if sys.platform == "win32":
        from facetool import windows

        return windows.is_remote(folder) or windows.is_remote(path)
    import psutil  # Workers and `--help` start without it.

    # Of two mounts at one place, the later hides the earlier.
    kinds = {Path(it.mountpoint): it.fstype for it in psutil.disk_partitions(all=True)}
    kind = next((kinds[it] for it in (path, *path.parents) if it in kinds), "")
    return kind.removeprefix("fuse.") in _NETWORK_FILE_SYSTEMS
