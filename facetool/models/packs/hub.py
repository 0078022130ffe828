"""Download known model files, retrying and resuming. Nothing is trusted until its hash is right.

What has arrived waits in the user's cache folder, so a failure leaves the workspace as it was.
huggingface_hub's own download is not used: it sleeps and reads 10 MB at a time with no way to
cancel, and it trusts the server's hash.
"""

import hashlib
import math
import os
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http import HTTPStatus
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from facetool.errors import FacetoolError, naming_file
from facetool.job import SECONDS_BETWEEN_CHECKS, Job
from facetool.models.packs.catalogue import HUB, KnownFile

TIMEOUT_SECONDS = 15
PAUSES = (1.0, 2.0, 4.0, 8.0)
"""The seconds before each retry. A try that gets further than any before starts them afresh."""

_LONGEST_PAUSE = 60
_WORTH_RETRYING = frozenset({408, 429, 500, 502, 503, 504})
_UNUSABLE_PROXY = (
    "the proxy that ALL_PROXY, HTTPS_PROXY or the system's settings name cannot be used. It must "
    "be an HTTP proxy, not a SOCKS one"
)

Report = Callable[[str, int], None]
"""Takes the stage, and how many of one file's bytes have arrived."""


class _TransferError(Exception):
    """Why a try failed. `retry_after` is the least pause in seconds, or None if it is no use."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


@contextmanager
def fetched(files: Sequence[KnownFile], job: Job) -> Iterator[list[bytes]]:
    """Yield each file's verified content. The cached copies are deleted if the block succeeds.

    Progress counts kilobytes across all of the files.
    """
    total = sum(file.size for file in files)

    def report(before: int, stage: str, arrived: int) -> None:
        job.report(stage, (before + arrived) // 1000, total // 1000)

    with ExitStack() as locks:
        contents: list[bytes] = []
        for file in files:
            locks.enter_context(_locked(file, job))
            contents.append(_fetch(file, job, partial(report, sum(map(len, contents)))))
        yield contents
        for path in map(_cached, files):
            with naming_file(path):
                path.unlink(missing_ok=True)


def _cached(file: KnownFile) -> Path:
    return platformdirs.user_cache_path("facetool", False) / "downloads" / f"{file.sha256}.part"


@contextmanager
def _locked(file: KnownFile, job: Job) -> Iterator[None]:
    """Two downloads of one file would append to the same copy, so the second waits."""
    path = _cached(file)
    lock = FileLock(path.with_suffix(".lock"))
    with naming_file(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        while not lock.is_locked:
            try:
                lock.acquire(SECONDS_BETWEEN_CHECKS)
            except Timeout:
                job.report(f"Waiting for another download of {file.title}", 0, 0)
    try:
        yield
    finally:
        lock.release()


def _fetch(file: KnownFile, job: Job, report: Report) -> bytes:
    path = _cached(file)
    with naming_file(path):
        path.touch()
        # What an earlier run left may be damaged, so a wrong hash then earns a fresh start.
        for _ in range(2 if path.stat().st_size else 1):
            try:
                _complete(file, path, job, report)
            except _TransferError as error:
                raise _failure(file, str(error), path.stat().st_size) from error
            if hashlib.sha256(content := path.read_bytes()).hexdigest() == file.sha256:
                return content
            path.write_bytes(b"")
    raise _failure(file, "its SHA-256 is not that of the published file", 0)


def _complete(file: KnownFile, path: Path, job: Job, report: Report) -> None:
    """Bring the copy to its full length, in as many tries as `PAUSES` allows."""
    furthest, pauses = path.stat().st_size, iter(PAUSES)
    while path.stat().st_size < file.size:
        try:
            _try_once(file, path, job, report)
        except _TransferError as error:
            if (arrived := path.stat().st_size) > furthest:
                furthest, pauses = arrived, iter(PAUSES)
            if error.retry_after is None or (pause := next(pauses, None)) is None:
                raise
            until = time.monotonic() + max(pause, min(error.retry_after, _LONGEST_PAUSE))
            while (left := until - time.monotonic()) > 0:
                report(f"Interrupted. Trying again in {math.ceil(left)} s (kB)", arrived)
                time.sleep(min(left, SECONDS_BETWEEN_CHECKS))


def _try_once(file: KnownFile, path: Path, job: Job, report: Report) -> None:
    stage, arrived = f"Downloading {file.title} (kB)", path.stat().st_size
    report(stage, arrived)
    with path.open("r+b") as copy, closing(_cancellable(_stream(file, arrived), job)) as chunks:
        for offset, chunk in chunks:
            if offset + len(chunk) > file.size:
                copy.truncate(0)
                raise _TransferError("the hub sent a larger file than the published one")
            copy.seek(offset)
            copy.write(chunk)
            copy.truncate()  # A server that ignores Range starts again from the first byte.
            report(stage, arrived := copy.tell())
    if arrived < file.size:
        raise _TransferError(f"it was cut short at {arrived:,} of {file.size:,} bytes", 0)


Chunks = Generator[tuple[int, bytes], None, None]
"""Each piece of a file, after its offset."""


def _cancellable(chunks: Chunks, job: Job) -> Chunks:
    """Read on another thread, so that Cancel does not wait for a silent server."""
    reader = ThreadPoolExecutor(1)
    try:
        while chunk := job.result_of(reader.submit(lambda: next(chunks, None))):
            yield chunk
    finally:
        reader.submit(chunks.close)
        reader.shutdown(wait=False)


def _stream(file: KnownFile, start: int) -> Chunks:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.errors import OfflineModeIsEnabled
    from huggingface_hub.utils import httpx

    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
    url = hf_hub_url(file.source.removeprefix(f"{HUB}/"), file.file_name, endpoint=endpoint)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        session = get_session()  # The bare session sends no token.
    except (ImportError, ValueError, httpx.InvalidURL) as error:
        raise _TransferError(_UNUSABLE_PROXY) from error
    try:
        with session.stream("GET", url, headers=headers, timeout=TIMEOUT_SECONDS) as response:
            if not response.is_success:
                status, asked = response.status_code, response.headers.get("Retry-After", "")
                pause = int(asked) if asked.isdecimal() else 0
                reason = f"the hub refused {url} (HTTP {status})"
                raise _TransferError(reason, pause if status in _WORTH_RETRYING else None)
            offset = start if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0
            length = response.headers.get("Content-Length", "")
            # A network's sign-in page must not replace what has arrived so far.
            if not offset and length.isdecimal() and int(length) != file.size:
                raise _TransferError(
                    f"the hub offers {int(length):,} bytes, and the published file has "
                    f"{file.size:,}"
                )
            for chunk in response.iter_bytes():
                yield offset, chunk
                offset += len(chunk)
    except OfflineModeIsEnabled:
        raise _TransferError("HF_HUB_OFFLINE forbids downloads") from None
    except (httpx.RemoteProtocolError, httpx.ReadError, httpx.ReadTimeout) as error:
        raise _TransferError(f"it was cut short ({error})", 0) from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        may_pass = isinstance(error, httpx.NetworkError | httpx.TimeoutException)
        reason = f"{url} could not be reached ({error})"
        raise _TransferError(reason, 0 if may_pass else None) from error


def _failure(file: KnownFile, reason: str, kept: int) -> FacetoolError:
    again = f"Try again to go on from {kept / file.size:.0%}" if kept else "Try again"
    return FacetoolError(
        f"Could not download {file.file_name}: {reason}. Nothing was installed. "
        f"{again}, or copy the file from {file.source} and add its folder."
    )
