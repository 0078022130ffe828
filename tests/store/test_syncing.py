import errno
import os
import sys
from types import SimpleNamespace

import pytest

from facetool import FacetoolError, files


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot sync a folder")
@pytest.mark.parametrize(
    ("failure", "expected"),
    [(None, [51, 51]), (errno.ENOTSUP, [51, "fsync", 51, "fsync"]), (errno.EIO, [51])],
)
def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch, failure, expected):
    def fcntl(_, command):
        calls.append(command)
        if failure:
            raise OSError(failure, os.strerror(failure))

    calls, macos = [], SimpleNamespace(fcntl=fcntl, F_FULLFSYNC=51)
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(files, "fcntl", macos, raising=False)
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    try:
        with files.replacing(tmp_path / "file") as file:
            file.write(b"kept")
    except FacetoolError:
        assert failure == errno.EIO
    assert calls == expected and (tmp_path / "file").exists() == (failure != errno.EIO)
