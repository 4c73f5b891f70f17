"""HTTP sessions that never resend a request and read the environment once for each host."""

from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter

from video_pipeline import __version__

# Above any thread count here, so that a busy pool never throws a warm connection away.
POOL_SIZE = 64


class Session(requests.Session):
    """Honours proxy and CA variables, but not `.netrc`, whose passwords are not for hosts named by a catalog."""

    def __init__(self, adapter: HTTPAdapter | None = None) -> None:
        super().__init__()
        self.trust_env = False
        self.headers["User-Agent"] = f"video-pipeline/{__version__}"
        self._environment_by_origin: dict[tuple[str, str], Any] = {}
        adapter = adapter or HTTPAdapter(pool_maxsize=POOL_SIZE)
        self.mount("http://", adapter)
        self.mount("https://", adapter)

    def merge_environment_settings(self, url: Any, proxies: Any, stream: Any, verify: Any, cert: Any) -> Any:
        # requests scans the whole environment on every call, which costs a fifth of a local request.
        origin = urlsplit(url)[:2]
        if origin not in self._environment_by_origin:
            with requests.Session() as plain:
                self._environment_by_origin[origin] = plain.merge_environment_settings(url, {}, None, None, None)
        return {**self._environment_by_origin[origin], "stream": stream}
