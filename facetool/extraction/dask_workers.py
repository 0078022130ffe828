"""The workers of a Dask cluster. They are sent the models and each file, and share no disk.

This uses Dask's own executor. joblib's Dask backend waits for ever on a task that kills its
workers, and does the work in this process when the cluster has one thread.
"""

import functools
import hashlib
import ipaddress
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import dask
import distributed

from facetool.errors import FacetoolError
from facetool.extraction.workers import Batch, use_one_thread
from facetool.files import MAX_FILE_BYTES, replacing

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 60
_SECONDS_BETWEEN_COUNTS = 1
_ENCRYPTION_SETTING = "distributed.comm.require-encryption"

Work = Callable[[Path, Batch], list]
"""Reads a batch, given the folder that holds the models on the machine where it runs."""


class DaskWorkers:
    """A connection to a Dask scheduler whose workers have been sent the models."""

    def __init__(self, address: str, work: Work, packs: Path, models: Iterable[str]) -> None:
        """Connect to `address`, and send the `models` from the folder `packs`."""
        self._address, self._client = address, _connect(address)
        self._counted_at, self._seen_at, self._count = 0.0, time.monotonic(), 0
        self._here = ThreadPoolExecutor(1)
        self._work_here = functools.partial(work, packs)
        plugin = _Models({p.name: p.read_bytes() for m in models for p in packs.glob(f"{m}.*")})
        try:
            self._client.register_plugin(plugin)
        except Exception as error:  # It is whatever a worker raised.
            self.close()
            raise FacetoolError(
                f"The workers at {address} could not be set up ({error}). Each needs this "
                "release of facetool, with the dask extra."
            ) from None
        self._work = functools.partial(_work_there, work, plugin.name, version("facetool"))
        self._executor = self._client.get_executor(pure=False)

    def submit(self, batch: Batch) -> Future:
        """Send a batch to the cluster, with its files' contents."""
        if all(0 < it.size <= MAX_FILE_BYTES for it in batch):
            try:
                sent = [replace(it, data=it.data or it.path.read_bytes()) for it in batch]
                return self._executor.submit(self._work, sent)
            except OSError:
                pass
        # Here, a file that is unreadable or too large gets its usual refusal.
        return self._here.submit(self._work_here, batch)

    def count(self) -> int:
        """Return the cluster's worker threads. Raise if it is lost, or long without any."""
        if (now := time.monotonic()) - self._counted_at > _SECONDS_BETWEEN_COUNTS:
            try:
                self._counted_at, self._count = now, sum(self._client.nthreads().values())
            except (OSError, RuntimeError):
                raise FacetoolError(
                    f"The scheduler at {self._address} was lost. Run this again to finish."
                ) from None
            self._seen_at = now if self._count else self._seen_at
        if now - self._seen_at > WAIT_FOR_WORKERS_SECONDS:
            raise FacetoolError(
                f"The scheduler at {self._address} has had no workers for "
                f"{WAIT_FOR_WORKERS_SECONDS} seconds. Start some, and run this again to finish."
            )
        return self._count

    def close(self) -> None:
        """Abandon unfinished batches, and disconnect."""
        self._here.shutdown(wait=False, cancel_futures=True)
        self._client.close()


def _connect(address: str) -> distributed.Client:
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.scheme not in ("tcp", "tls") or not (parts.hostname and parts.port):
            raise ValueError
    except ValueError:
        raise FacetoolError(f"'{address}' is not an address like tls://HOST:8786.") from None
    if not (
        parts.scheme == "tls"
        or _is_this_machine(parts.hostname)
        or dask.config.get(_ENCRYPTION_SETTING) is False
    ):
        raise FacetoolError(
            f"{address} would send faces over the network unencrypted. Use a tls:// address."
        )
    try:
        return distributed.Client(parts.geturl(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, TypeError) as error:  # TypeError: no TLS certificates are set.
        raise FacetoolError(f"The scheduler at {address} could not be reached: {error}") from None


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class _Models(distributed.WorkerPlugin):
    """Model files, which the scheduler hands to each worker that joins or restarts."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self._files = files
        digest = hashlib.sha256(b"".join(files[name] for name in sorted(files)))
        self.name = f"facetool-{digest.hexdigest()[:16]}"

    def setup(self, worker: distributed.Worker) -> None:
        """Write the files into the worker's own folder."""
        use_one_thread()
        folder = Path(worker.local_directory, self.name)
        folder.mkdir(exist_ok=True)
        for name, content in self._files.items():
            with replacing(folder / name) as file:
                file.write(content)


def _work_there(work: Work, models: str, release: str, batch: Batch) -> list:
    if (own := version("facetool")) != release:
        raise FacetoolError(f"A worker runs facetool {own}, and this machine {release}.")
    return work(Path(distributed.get_worker().local_directory, models), batch)
