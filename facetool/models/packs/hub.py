"""Download known model files into memory, so that a failure leaves nothing on disk."""

import hashlib
import os
from collections.abc import Generator, Sequence
from contextlib import closing

from facetool.errors import FacetoolError
from facetool.job import Job
from facetool.models.packs.catalogue import HUB, KnownFile

TIMEOUT_SECONDS = 15


def fetch(files: Sequence[KnownFile], job: Job) -> list[bytes]:
    """Download each file and verify its hash. Progress counts bytes across all of them."""
    done, total = 0, sum(file.size for file in files)
    contents = []
    for file in files:
        stage = f"Downloading {file.title}"
        job.report(stage, done, total)
        content = bytearray()
        with closing(_stream(file)) as chunks:
            for chunk in chunks:
                content += chunk
                if len(content) > file.size:
                    raise _failure(file, "the hub sent a larger file than the published one")
                job.report(stage, done + len(content), total)
        if len(content) < file.size:
            raise _failure(file, f"it was cut short at {len(content):,} of {file.size:,} bytes")
        if hashlib.sha256(content).hexdigest() != file.sha256:
            raise _failure(file, "its SHA-256 is not that of the published file")
        contents.append(bytes(content))
        done += file.size
    return contents


def _stream(file: KnownFile) -> Generator[bytes, None, None]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.errors import OfflineModeIsEnabled
    from huggingface_hub.utils import httpx

    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
    url = hf_hub_url(file.source.removeprefix(f"{HUB}/"), file.file_name, endpoint=endpoint)
    # hf_hub_download would keep a cache, and it reports progress only in steps of 10 MB. The bare
    # session sends no token.
    try:
        with get_session().stream("GET", url, timeout=TIMEOUT_SECONDS) as response:
            if not response.is_success:
                raise _failure(file, f"the hub refused {url} (HTTP {response.status_code})")
            yield from response.iter_bytes(2**17)
    except OfflineModeIsEnabled:
        raise _failure(file, "HF_HUB_OFFLINE forbids downloads") from None
    except (httpx.RemoteProtocolError, httpx.ReadError, httpx.ReadTimeout) as error:
        raise _failure(file, f"it was cut short ({error})") from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _failure(file, f"{url} could not be reached ({error})") from error


def _failure(file: KnownFile, reason: str) -> FacetoolError:
    return FacetoolError(
        f"Could not download {file.file_name}: {reason}. Nothing was installed. "
        f"Try again, or copy the file from {file.source} and add its folder."
    )
