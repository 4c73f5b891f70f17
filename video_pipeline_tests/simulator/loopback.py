"""A fixture that fails any test which looks up, or connects to, anything but this machine."""

import socket
from collections.abc import Iterator

import pytest

from video_pipeline_tests.simulator.server import HOST


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    strangers = []
    look_up = socket.getaddrinfo

    # requests and httpx both come through here, even for a host that is already an address.
    def checked(host, *args, **kwargs):
        if host not in (HOST, "localhost"):
            strangers.append(host)
            raise socket.gaierror(f"a test tried to reach {host}")
        return look_up(HOST, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", checked)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    yield
    assert not strangers
