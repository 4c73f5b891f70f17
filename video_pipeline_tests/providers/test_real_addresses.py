"""Where calls would go without a `base_url`. They are caught before any connection is made."""

from contextlib import suppress

import pytest

from video_pipeline.providers import http_provider
from video_pipeline.providers.contract import Generated, ProviderError, Recovery
from video_pipeline.providers.wire import NoReply

ADDRESSES = {
    "atlas": [
        "https://api.atlascloud.ai/public/v1/balance",
        "https://api.atlascloud.ai/api/v1/model/prediction/job",
        "https://api.atlascloud.ai/api/v1/model/history",
    ],
    "fal": [
        "https://rest.fal.ai/storage/upload/initiate",
        "https://queue.fal.run/fal-ai/kling-video/requests/job/status",
        "https://api.fal.ai/v1/models/requests/by-endpoint",
    ],
    "replicate": [
        "https://api.replicate.com/v1/account",
        "https://api.replicate.com/v1/predictions/job",
        "https://api.replicate.com/v1/predictions",
    ],
    "runway": ["https://api.dev.runwayml.com/v1/organization", "https://api.dev.runwayml.com/v1/tasks/job"],
}


@pytest.mark.parametrize("name", ADDRESSES)
def test_each_of_the_providers_own_hosts_gets_the_key(sim, connect, monkeypatch):
    calls = []

    def caught(session, call, timeout):
        calls.append((call.url.partition("?")[0], call.headers["Authorization"]))
        raise NoReply("caught", connected=False)

    monkeypatch.setattr(http_provider, "exchange", caught)
    account = connect(base_url=None)
    lists = [account.list_jobs] if account.provider.recovery is Recovery.JOB_LIST else []
    for step in (account.provider.check_key, lambda: account.poll("job"), *lists):
        with suppress(ProviderError):
            step()
    assert calls == [(url, f"{sim.key_scheme} {sim.key}") for url in ADDRESSES[sim.name]]


@pytest.mark.parametrize("name", ["replicate"])
@pytest.mark.parametrize(
    ("host", "gets_key"),
    [
        ("https://replicate.delivery", True),
        ("http://replicate.delivery", False),
        ("https://replicate.delivery.example", False),
        ("https://replicate.delivery@cdn.example", False),
    ],
)
def test_a_lookalike_host_does_not(connect, monkeypatch, host, gets_key):
    sent = {}
    monkeypatch.setattr(
        http_provider, "download", lambda session, url, write, limits, headers, **_: sent.update(headers)
    )
    connect(base_url=None).download(Generated(f"{host}/a.mp4"))
    assert ("Authorization" in sent) == gets_key
