from contextlib import ExitStack

import pytest

from video_pipeline.plan.model import ProviderOptions
from video_pipeline.providers.registry import provider_class
from video_pipeline_tests.providers.account import Account
from video_pipeline_tests.simulator import SIMULATORS, simulate
from video_pipeline_tests.simulator.loopback import only_loopback  # noqa: F401
from video_pipeline_tests.simulator.server import Recorder


@pytest.fixture(params=SIMULATORS)
def name(request):
    """Every adapter that speaks HTTP, unless a test parametrizes `name` itself."""
    return request.param


@pytest.fixture
def sim(name, monkeypatch):
    with simulate(name) as simulator:
        monkeypatch.setenv(simulator.key_variable, simulator.key)
        yield simulator
    assert not simulator.keys_sent_to_files


@pytest.fixture
def connect(sim, tmp_path):
    def account(allowed_hosts=sim.allowed_hosts, **options):
        provider = provider_class(sim.name)(ProviderOptions(**{"base_url": sim.base_url} | options), allowed_hosts)
        return Account(provider, sim.model, tmp_path / "clip.mp4")

    return account


@pytest.fixture
def account(connect):
    return connect()


@pytest.fixture
def answering(connect):
    """An account at a server that gives these responses in turn, and then repeats the last."""
    with ExitStack() as servers:

        def account(*responses):
            server = Recorder(lambda _: responses[min(len(server.requests), len(responses)) - 1])
            account.requests = servers.enter_context(server).requests
            return connect(base_url=server.url)

        yield account
