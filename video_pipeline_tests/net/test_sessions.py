import time

from video_pipeline.net import sessions
from video_pipeline.net.sessions import Session
from video_pipeline_tests.simulator.server import HOST, Response


def get(session, url):
    with session.send_once("GET", url, {}, timeout=5) as reply:
        return reply.content


def test_a_connection_is_reused_until_it_has_been_idle(serve, monkeypatch):
    server, session = serve(lambda _: Response(body=b"ok")), Session()
    get(session, server.url)
    monkeypatch.setattr(sessions, "MAX_IDLE_SECONDS", 0.01)
    get(session, server.url)
    time.sleep(0.03)
    get(session, server.url)
    first, second, third = (request.client_port for request in server.requests)
    assert first == second != third


def test_neither_netrc_passwords_nor_cookies_are_sent(serve, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text(f"machine {HOST} login shop password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server, session = serve(lambda _: Response(headers={"Set-Cookie": "a=b"})), Session()
    get(session, server.url)
    get(session, server.url)
    headers = server.requests[-1].headers
    assert not {"authorization", "cookie"} & headers.keys()
    assert headers["user-agent"].startswith("video-pipeline/")
