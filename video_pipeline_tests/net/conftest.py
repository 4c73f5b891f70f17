from contextlib import ExitStack

import pytest

from video_pipeline_tests.simulator.loopback import only_loopback  # noqa: F401
from video_pipeline_tests.simulator.server import Recorder


@pytest.fixture
def serve():
    """Starts a loopback server that answers with the given function."""
    with ExitStack() as servers:
        yield lambda handle: servers.enter_context(Recorder(handle))
