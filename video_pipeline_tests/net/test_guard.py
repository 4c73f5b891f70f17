import socket

import pytest

from video_pipeline.net.download import DownloadError, Limits, download
from video_pipeline.net.guard import PrivateAddress, guarded_session, is_public, refuse_plainly_private
from video_pipeline_tests.simulator.server import HOST, Response

LIMITS = Limits(max_bytes=1000, max_seconds=5)


def fetch(url, *allowed_hosts):
    body = bytearray()
    download(guarded_session(frozenset(allowed_hosts)), url, body.extend, LIMITS)
    return body


def hello(request):
    return Response(body=b"hello")


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.1", "100.64.0.1", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::10.0.0.1"),
    ],
)
def test_private_addresses_are_known_in_every_spelling(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800:21f::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"])
def test_public_addresses_pass(address):
    assert is_public(address)


@pytest.mark.parametrize("host", ["10.0.0.1", "[::1]", "localhost", "shop.localhost."])
def test_a_plainly_private_host_is_refused_without_a_look_up(host):
    with pytest.raises(PrivateAddress):
        refuse_plainly_private(f"http://{host}/a.jpg", frozenset())
    refuse_plainly_private(f"http://{host}/a.jpg", frozenset({host.strip("[]")}))


@pytest.mark.parametrize("host", [HOST, "localhost"])
def test_a_private_host_is_reached_only_when_allowed(serve, host):
    server = serve(hello)
    url = f"http://{host}:{server.port}/"
    with pytest.raises(DownloadError, match="VIDEO_PIPELINE_ALLOWED_HOSTS") as refusal:
        fetch(url)
    assert not refusal.value.transient
    assert not server.requests
    assert fetch(url, host) == b"hello"


def test_a_redirect_cannot_lead_past_the_guard(serve):
    private = serve(hello)
    allowed = serve(lambda request: Response(302, headers={"Location": private.url}))
    with pytest.raises(DownloadError, match="private address"):
        fetch(allowed.url, f"{HOST}:{allowed.port}")
    assert (len(allowed.requests), len(private.requests)) == (1, 0)


def test_the_address_that_was_checked_is_the_one_connected_to(serve, monkeypatch):
    server, asked, look_up = serve(hello), [], socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *a, **k: asked.append(host) or look_up(host, *a, **k))
    fetch(f"http://localhost:{server.port}/", "localhost")
    assert asked == ["localhost", HOST]


def test_a_proxy_is_used_but_not_asked_for_a_private_host(serve, monkeypatch):
    proxy, target = serve(hello), serve(hello)
    monkeypatch.setenv("http_proxy", proxy.url)
    with pytest.raises(DownloadError, match="private address"):
        fetch(f"{target.url}/a")
    assert not proxy.requests
    assert fetch(f"{target.url}/a", HOST) == b"hello"
    assert [request.path for request in proxy.requests] == [f"{target.url}/a"]
