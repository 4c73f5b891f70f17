"""Faults of the disk and of S3."""

import resource
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from video_pipeline_tests.simulator.server import Response, Server


@contextmanager
def full_disk(pid):
    """The kernel refuses the process any write beyond a file's first kilobyte."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    _limit_file_size(pid, (1024, limits[1]))
    try:
        yield
    finally:
        _limit_file_size(pid, limits)


def _limit_file_size(pid, limits):
    with suppress(ProcessLookupError):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)


class FaultyS3(Server):
    """Stands before an S3 server. `fault_for` a request on a clip returns "error", "lost_reply" or None."""

    def __init__(self, s3, fault_for):
        super().__init__(self._forward)
        self._upstream, self._fault_for = urlsplit(s3.url).netloc, fault_for
        # boto's own retries would hide the faults from the worker.
        self.env = {**s3.env, "AWS_ENDPOINT_URL": self.url, "AWS_MAX_ATTEMPTS": "1"}
        self.struck = 0

    def _forward(self, request):
        fault = self._fault_for(request) if "/clips/" in request.path else None
        self.struck += bool(fault)
        if fault == "error":
            return Response(503, b"<Error><Code>SlowDown</Code></Error>", {"Connection": "close"})
        with closing(HTTPConnection(self._upstream)) as connection:
            target = f"{request.path}?{urlencode(request.query)}".rstrip("?")
            connection.request(request.method, target, request.body, request.headers)
            reply = connection.getresponse()
            headers = {name: value for name, value in reply.getheaders() if name != "Transfer-Encoding"}
            response = Response(reply.status, reply.read(), {**headers, "Connection": "close"})
        return None if fault == "lost_reply" else response
