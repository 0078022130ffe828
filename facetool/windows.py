"""What Windows says of accounts, drives and access lists. Import it only there."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import pywintypes
import win32api
import win32file
import win32security as security

_FULL_CONTROL, _MODIFY, _WRITE_DATA = 0x1F01FF, 0x1301BF, 0x2
_SYSTEM, _ADMINISTRATORS = "S-1-5-18", "S-1-5-32-544"
_SHARING_VIOLATION = 32


class Entry(NamedTuple):
    """One line of an access list. Those that deny sort first, as Windows needs them."""

    allows: bool
    sid: str
    rights: int


def account() -> str:
    """Name the account that this process runs as, without its domain."""
    try:
        return security.LookupAccountSid(None, _own_sid())[0]
    except pywintypes.error:
        return _text(_own_sid())


def is_remote(path: Path) -> bool:
    """Return whether an absolute path, which need not exist, is on a share or a mapped drive."""
    drive = path.drive.upper().removeprefix("\\\\?\\")
    is_share = drive.startswith(("\\\\", "UNC"))
    return is_share or win32file.GetDriveType(path.anchor) == win32file.DRIVE_REMOTE


def may_write(path: Path) -> bool:
    """Return whether this account may change a file, or add files to a folder."""
    sharing = win32file.FILE_SHARE_READ | win32file.FILE_SHARE_WRITE | win32file.FILE_SHARE_DELETE
    opening = (win32file.OPEN_EXISTING, win32file.FILE_FLAG_BACKUP_SEMANTICS)  # Folders too.
    try:
        win32file.CreateFile(str(path), _WRITE_DATA, sharing, None, *opening, None).Close()
    except pywintypes.error as error:
        return error.winerror == _SHARING_VIOLATION  # A virus scanner may have it for a moment.
    return True


def group_entry(name: str) -> Entry:
    """Return the entry that lets a group change a folder's contents. Raises LookupError."""
    try:
        return Entry(True, _text(security.LookupAccountName(None, name)[0]), _MODIFY)
    except pywintypes.error:
        raise LookupError(name) from None


def restrict(path: Path, others: Collection[Entry] = ()) -> None:
    """Close a file or a whole folder to all but its owner, the administrators and `others`."""
    flags = security.OBJECT_INHERIT_ACE | security.CONTAINER_INHERIT_ACE if path.is_dir() else 0
    with _as_os_error():
        # On a share, the owner is the account that the server knows this one as.
        owners = (_text(_own_sid()), _owner(path), _SYSTEM, _ADMINISTRATORS)
        acl = security.ACL()
        for it in sorted({*others, *(Entry(True, sid, _FULL_CONTROL) for sid in owners)}):
            add = acl.AddAccessAllowedAceEx if it.allows else acl.AddAccessDeniedAceEx
            add(security.ACL_REVISION, flags, it.rights, security.ConvertStringSidToSid(it.sid))
        _set_list(path, acl, security.PROTECTED_DACL_SECURITY_INFORMATION)


def restrict_like(path: Path, folder: Path, replaced: Path | None = None) -> None:
    """Restrict a copy to those whom `folder` was shared with, and who had the `replaced` file.

    A drive that has no access lists, or a share that forbids changing them, keeps its own rules.
    """
    with suppress(OSError), _as_os_error():
        others = _entries(folder, inherited=False)
        if replaced and replaced.exists():
            readers = {it.sid for it in _entries(replaced, inherited=True) if it.allows}
            others = [it for it in others if it.sid in readers or not it.allows]
        restrict(path, others)


def inherit(path: Path) -> None:
    """Make a folder that has an access list of its own follow its parent's again."""
    with _as_os_error():
        control, _ = _descriptor(path).GetSecurityDescriptorControl()
        if control & security.SE_DACL_PROTECTED:
            _set_list(path, security.ACL(), security.UNPROTECTED_DACL_SECURITY_INFORMATION)


def is_ours(path: Path) -> bool:
    """Return whether a path's owner is this account, or whoever owns what this process creates."""
    with _as_os_error():
        return _owner(path) in map(_text, (_own_sid(), _of_token(security.TokenOwner)))


def _entries(path: Path, *, inherited: bool) -> list[Entry]:
    """List who has a file or a folder's files. An entry for the folder alone is left out."""
    acl = _descriptor(path).GetSecurityDescriptorDacl()
    aces = map(acl.GetAce, range(acl.GetAceCount())) if acl else ()
    kinds = (security.ACCESS_ALLOWED_ACE_TYPE, security.ACCESS_DENIED_ACE_TYPE)
    return [
        Entry(kind == security.ACCESS_ALLOWED_ACE_TYPE, _text(sid), rights)
        for (kind, flags), rights, *_, sid in aces
        if kind in kinds
        and (inherited or not flags & security.INHERITED_ACE)
        and (path.is_file() or flags & security.OBJECT_INHERIT_ACE)
    ]


def _descriptor(path: Path) -> Any:
    parts = security.OWNER_SECURITY_INFORMATION | security.DACL_SECURITY_INFORMATION
    return security.GetNamedSecurityInfo(str(path), security.SE_FILE_OBJECT, parts)


def _set_list(path: Path, acl: Any, protection: int) -> None:
    parts = security.DACL_SECURITY_INFORMATION | protection
    security.SetNamedSecurityInfo(str(path), security.SE_FILE_OBJECT, parts, None, None, acl, None)


def _owner(path: Path) -> str:
    return _text(_descriptor(path).GetSecurityDescriptorOwner() or _own_sid())


def _own_sid() -> Any:
    return _of_token(security.TokenUser)[0]


def _of_token(fact: int) -> Any:
    token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
    return security.GetTokenInformation(token, fact)


def _text(sid: Any) -> str:
    return security.ConvertSidToStringSid(sid)


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except pywintypes.error as error:
        raise OSError(None, error.strerror.rstrip("."), None, error.winerror) from None
