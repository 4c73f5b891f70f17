"""A small keep-alive HTTP server on loopback. `http.server` would cost a benchmark more CPU than the worker does."""

import json
import re
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Self
from urllib.parse import parse_qsl

HOST = "127.0.0.1"


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    """With names in lower case."""
    body: bytes
    client_port: int

    def json(self) -> Any:
        return json.loads(self.body)

    def form(self) -> dict[str, bytes]:
        boundary = self.headers["content-type"].partition("boundary=")[2]
        parts = (part.partition(b"\r\n\r\n") for part in self.body.split(f"--{boundary}".encode())[1:-1])
        return {re.search(rb' name="(.*?)"', head)[1].decode(): value[:-2] for head, _, value in parts}


@dataclass
class Response:
    status: int = 200
    body: bytes | Iterable[bytes] = b""
    """Pieces are sent as they come. Unless they add up to a stated Content-Length, the connection then closes."""
    headers: dict[str, str] = field(default_factory=dict)


def json_response(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(status, json.dumps(body).encode(), {"Content-Type": "application/json", **(headers or {})})


class Server:
    """Answers each request with `handle`, or drops the connection if that returns None."""

    def __init__(self, handle: Callable[[Request], Response | None]) -> None:
        self._handle = handle
        self._listener = socket.create_server((HOST, 0), backlog=1024)
        self._connections: set[socket.socket] = set()
        self._crashes: list[Exception] = []
        self.port = self._listener.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        for connection in (self._listener, *self._connections.copy()):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        if self._crashes:
            raise self._crashes[0]

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                connection, (_, port) = self._listener.accept()
                self._connections.add(connection)
                threading.Thread(target=self._serve, args=(connection, port), daemon=True).start()

    def _serve(self, connection: socket.socket, port: int) -> None:
        try:
            with suppress(ConnectionError), connection, connection.makefile("rb") as stream:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while request := _read(connection, stream, port):
                    response = self._handle(request)
                    if response is None or not _write(connection, response):
                        return
        except Exception as crash:
            self._crashes.append(crash)
        finally:
            self._connections.discard(connection)


def _read(connection: socket.socket, stream: BinaryIO, client_port: int) -> Request | None:
    """None if the client left, or was killed, before its request was whole."""
    start = re.fullmatch(rb"([A-Z]+) (\S+) HTTP/1.1\r\n", stream.readline())
    if not start:
        return None
    headers = {}
    while (line := stream.readline()) != b"\r\n":
        if not line:
            return None
        name, _, value = line.decode("latin-1").partition(":")
        headers[name.lower()] = value.strip()
    if "expect" in headers:
        connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    length = int(headers.get("content-length", 0))
    body = stream.read(length)
    path, _, query = start[2].decode().partition("?")
    request = Request(start[1].decode(), path, dict(parse_qsl(query)), headers, body, client_port)
    return request if len(body) == length else None


def _write(connection: socket.socket, response: Response) -> bool:
    """Whether the connection can take another request."""
    body, headers = response.body, response.headers
    if isinstance(body, bytes):
        headers = {"Content-Length": str(len(body)), **headers}
    lines = [f"HTTP/1.1 {response.status} -", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    head, sent = "\r\n".join(lines).encode("latin-1"), 0
    for piece in [body] if isinstance(body, bytes) else body:
        connection.sendall(head + piece)
        head, sent = b"", sent + len(piece)
    return str(sent) == headers.get("Content-Length")


class Recorder(Server):
    """A server that keeps the requests it got."""

    def __init__(self, handle: Callable[[Request], Response | None]) -> None:
        self.requests: list[Request] = []
        super().__init__(lambda request: self.requests.append(request) or handle(request))


@contextmanager
def closed_port() -> Iterator[str]:
    """The URL of a port that we hold but do not listen on."""
    with socket.socket() as held:
        held.bind((HOST, 0))
        yield f"http://{HOST}:{held.getsockname()[1]}"
