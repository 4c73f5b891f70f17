import itertools
import socket
import threading
import time
from email.utils import formatdate

import pytest

from video_pipeline.net.sessions import Session
from video_pipeline.providers.document import Document
from video_pipeline.providers.wire import NoReply, Reply, exchange, post_json
from video_pipeline_tests.simulator.server import HOST, Recorder, Response


def no_reply(url, session=None, timeout=5):
    with pytest.raises(NoReply) as raised:
        exchange(session or Session(), post_json(url, {"prompt": "a cup"}), timeout)
    return raised.value


def test_a_failed_tls_handshake_proves_the_request_unsent():
    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=lambda: listener.accept()[0].close()).start()
        assert not no_reply(f"https://{HOST}:{listener.getsockname()[1]}").connected


def test_a_request_is_not_sent_once_its_time_is_up(monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args: time.sleep(0.2) or look_up(*args))
    with Recorder(lambda _: Response()) as server:
        assert not no_reply(server.url, timeout=0.1).connected
    assert not server.requests


def test_a_kept_connection_that_dies_after_sending_is_not_retried():
    with Recorder(lambda _: Response() if len(server.requests) == 1 else None) as server:
        session = Session()
        exchange(session, post_json(server.url, {}), 5)
        assert no_reply(server.url, session).connected
        assert len(server.requests) == 2


def test_a_reply_that_drips_ends_at_the_timeout():
    with Recorder(lambda _: Response(body=(time.sleep(0.02) or b" " for _ in range(500)))) as server:
        assert "not finished after 0.2 s" in str(no_reply(server.url, timeout=0.2))


def test_an_endless_reply_is_cut_off():
    with Recorder(lambda _: Response(body=itertools.repeat(bytes(2**20)))) as server:
        error = no_reply(server.url)
    assert error.connected
    assert "larger than" in str(error)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("0.5", 0.5), ("999999", 3600), (formatdate(0, usegmt=True), 0), ("-1", None), ("soon", None)],
)
def test_retry_after_is_read_within_bounds(header, seconds):
    assert Reply(429, {"Retry-After": header}, Document(), b"").retry_after == seconds
