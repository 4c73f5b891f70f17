"""HTTP sessions that never resend a request and read the environment once for each host."""

import time
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, PoolManager, Timeout

from video_pipeline import __version__

# Above any thread count here, so that a busy pool never throws a warm connection away.
POOL_SIZE = 64
# A request that crosses the server's closing of an idle connection has an unknown outcome.
# Common servers wait 2 s or more before they close one.
MAX_IDLE_SECONDS = 1.0


def origin(url: str) -> tuple[str, str]:
    """Scheme and host with port; both empty for text that is no URL."""
    try:
        return urlsplit(url)[:2]
    except ValueError:
        return "", ""


class _ShortKeepAlive(HTTPConnectionPool):
    def _put_conn(self, conn: Any) -> None:
        if conn:
            conn.stale_at = time.monotonic() + MAX_IDLE_SECONDS
        super()._put_conn(conn)

    def _get_conn(self, timeout: float | None = None) -> Any:
        conn = super()._get_conn(timeout)
        if getattr(conn, "stale_at", 0) < time.monotonic():
            conn.close()  # It connects again when used.
        return conn


def _shorten_keep_alive(manager: PoolManager) -> None:
    manager.pool_classes_by_scheme = {
        scheme: pool if issubclass(pool, _ShortKeepAlive) else type(pool.__name__, (_ShortKeepAlive, pool), {})
        for scheme, pool in manager.pool_classes_by_scheme.items()
    }


class Adapter(HTTPAdapter):
    def __init__(self) -> None:
        super().__init__(pool_maxsize=POOL_SIZE)
        _shorten_keep_alive(self.poolmanager)

    def proxy_manager_for(self, proxy: str, **proxy_kwargs: Any) -> PoolManager:
        manager: PoolManager = super().proxy_manager_for(proxy, **proxy_kwargs)
        _shorten_keep_alive(manager)
        return manager


class Session(requests.Session):
    """Honours proxy and CA variables, but not `.netrc`, whose passwords are not for hosts named by a catalog."""

    def __init__(self, adapter: Adapter | None = None) -> None:
        super().__init__()
        self.trust_env = False
        self.headers["User-Agent"] = f"video-pipeline/{__version__}"
        self._environment_by_origin: dict[tuple[str, str], Any] = {}
        adapter = adapter or Adapter()
        self.mount("http://", adapter)
        self.mount("https://", adapter)

    def send_once(
        self, method: str, url: str, headers: Mapping[str, str], body: Iterable[bytes] | None = None, *, timeout: float
    ) -> requests.Response:
        """One request, with no redirect and no cookies. The caller reads and closes the reply."""
        # Session.send would read a redirect's whole body, whatever its size, and costs twice the CPU.
        request: Any = requests.PreparedRequest()
        request.prepare_method(method)
        request.prepare_url(url, None)
        request.prepare_headers({**self.headers, **headers})
        request.body = body
        environment = self.merge_environment_settings(request.url, {}, True, None, None)
        total: Any = Timeout(total=timeout)
        return self.get_adapter(request.url).send(request, timeout=total, **environment)

    def merge_environment_settings(self, url: Any, proxies: Any, stream: Any, verify: Any, cert: Any) -> Any:
        # requests scans the whole environment on every call, which costs a fifth of a local request.
        key = origin(url)
        if key not in self._environment_by_origin:
            with requests.Session() as plain:
                self._environment_by_origin[key] = plain.merge_environment_settings(url, {}, None, None, None)
        return {**self._environment_by_origin[key], "stream": stream}
