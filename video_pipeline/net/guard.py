"""Keeps URLs that other people wrote, in a catalog or a provider's reply, away from private addresses."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

from requests import PreparedRequest, Response
from requests.utils import select_proxy
from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection
from urllib3.exceptions import NewConnectionError
from urllib3.util.connection import create_connection

from video_pipeline.errors import PipelineError
from video_pipeline.net.sessions import Adapter, Session

_NAT64 = ip_network("64:ff9b::/96")


class PrivateAddress(PipelineError):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} is a private address; if you trust it, add it to VIDEO_PIPELINE_ALLOWED_HOSTS")


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        carried = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        ip = carried or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def is_allowed(host: str, port: int | None, allowed_hosts: frozenset[str]) -> bool:
    return not allowed_hosts.isdisjoint((host, f"{host}:{port}"))


def refuse_plainly_private(url: str, allowed_hosts: frozenset[str]) -> None:
    """Raise for a host that is private by its spelling alone, which takes no look-up."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        private = not is_public(host)
    except ValueError:
        private = host.rstrip(".").rpartition(".")[2] == "localhost"
    if private and not is_allowed(host, parts.port, allowed_hosts):
        raise PrivateAddress(host)


def _permitted_addresses(host: str, port: int | None, allowed_hosts: frozenset[str]) -> list[str]:
    addresses = [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not is_allowed(host, port, allowed_hosts) and not all(map(is_public, addresses)):
        raise PrivateAddress(host)
    return addresses


def _guarded_pool(pool: type[HTTPConnectionPool], allowed_hosts: frozenset[str]) -> type[HTTPConnectionPool]:
    # Connects to the very address that was checked, so a second DNS answer cannot swap it.
    def connect(connection: HTTPConnection) -> socket.socket:
        failure: OSError | None = None
        try:
            addresses = _permitted_addresses(connection.host, connection.port, allowed_hosts)
        except OSError as error:
            addresses, failure = [], error
        for address in addresses:
            try:
                return create_connection(
                    (address, connection.port), connection.timeout, socket_options=connection.socket_options
                )
            except OSError as error:
                failure = error
        raise NewConnectionError(connection, f"could not connect: {failure}") from failure

    guarded = type(pool.ConnectionCls.__name__, (pool.ConnectionCls,), {"_new_conn": connect})
    return type(pool.__name__, (pool,), {"ConnectionCls": guarded})


class _GuardedAdapter(Adapter):
    def __init__(self, allowed_hosts: frozenset[str]) -> None:
        super().__init__()
        self._allowed_hosts = allowed_hosts
        self.poolmanager.pool_classes_by_scheme = {
            scheme: _guarded_pool(pool, allowed_hosts)
            for scheme, pool in self.poolmanager.pool_classes_by_scheme.items()
        }

    def send(self, request: PreparedRequest, *args: Any, **kwargs: Any) -> Response:
        url = request.url or ""
        if select_proxy(url, kwargs.get("proxies")):
            # The proxy makes the connection, so checking the name beforehand is all that we can do.
            parts = urlsplit(url)
            _permitted_addresses(parts.hostname or "", parts.port, self._allowed_hosts)
        return super().send(request, *args, **kwargs)


def guarded_session(allowed_hosts: frozenset[str]) -> Session:
    """A session that raises PrivateAddress before any connection to a private host, after a redirect too."""
    return Session(_GuardedAdapter(allowed_hosts))
