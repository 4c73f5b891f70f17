"""Downloads with limits on bytes and time."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from video_pipeline.errors import PipelineError
from video_pipeline.masking import masked_detail
from video_pipeline.net.guard import PrivateAddress

MAX_REDIRECTS = 5
_CHUNK_BYTES = 256 * 1024
_SILENCE_SECONDS = 30


class DownloadError(PipelineError):
    def __init__(self, reason: object, *, transient: bool, status: int | None = None) -> None:
        super().__init__(masked_detail(reason))
        self.transient = transient
        self.status = status


@dataclass(frozen=True, slots=True)
class Limits:
    max_bytes: int
    max_seconds: float


@dataclass(frozen=True, slots=True)
class Downloaded:
    status: int
    """200, or 304 for a conditional request."""
    headers: Mapping[str, str]


def download(
    session: requests.Session,
    url: str,
    write: Callable[[bytes], object],
    limits: Limits,
    headers: Mapping[str, str] | None = None,
    *,
    elsewhere: requests.Session | None = None,
) -> Downloaded:
    """Stream a body to `write`. A redirect to another origin loses `headers`, and uses `elsewhere` if given."""
    deadline = time.monotonic() + limits.max_seconds
    timeout = min(_SILENCE_SECONDS, limits.max_seconds)
    for _ in range(MAX_REDIRECTS + 1):
        with _open(session, url, headers, timeout) as reply:
            if not reply.is_redirect:
                if reply.status_code != 304:
                    _copy_body(reply, write, limits, deadline)
                return Downloaded(reply.status_code, reply.headers)
            target = urljoin(url, reply.headers["Location"])
        if urlsplit(target)[:2] != urlsplit(url)[:2]:
            session, headers = elsewhere or session, None
        url = target
    raise DownloadError(f"more than {MAX_REDIRECTS} redirects", transient=False)


def _open(session: requests.Session, url: str, headers: Mapping[str, str] | None, timeout: float) -> requests.Response:
    # Sent by the adapter itself: Session.send would read a redirect's whole body, whatever its size.
    try:
        request = session.prepare_request(requests.Request("GET", url, headers=headers))
        environment: Any = session.merge_environment_settings(request.url, {}, True, None, None)
        return session.get_adapter(url).send(request, timeout=timeout, **environment)
    except (PrivateAddress, ValueError) as error:
        raise DownloadError(error, transient=False) from None
    except requests.Timeout:
        raise DownloadError(f"no answer within {timeout:g} s", transient=True) from None
    except requests.exceptions.SSLError:
        raise DownloadError("the server's TLS certificate was not accepted", transient=True) from None
    except OSError:
        raise DownloadError(f"could not reach {urlsplit(url).hostname}", transient=True) from None


def _copy_body(reply: requests.Response, write: Callable[[bytes], object], limits: Limits, deadline: float) -> None:
    status = reply.status_code
    if status != 200:
        raise DownloadError(f"HTTP {status}", transient=status >= 500 or status in (408, 429), status=status)
    received = 0
    try:
        # read1 returns whatever has arrived, so a server that drips bytes still meets the deadline.
        while max(received, reply.raw.length_remaining or 0) <= limits.max_bytes:
            chunk = reply.raw.read1(_CHUNK_BYTES, decode_content=True)
            if not chunk:
                return
            if time.monotonic() > deadline:
                raise DownloadError(f"not finished after {limits.max_seconds:g} s", transient=True)
            received += len(chunk)
            write(chunk)
    except urllib3.exceptions.HTTPError:
        raise DownloadError(f"the download broke off after {received} bytes", transient=True) from None
    raise DownloadError(f"larger than the limit of {limits.max_bytes / 2**20:g} MB", transient=False)
