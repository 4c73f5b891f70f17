"""Takes each simulator's real replies, spoils one value at a time, and expects an outcome or a ProviderError."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pytest

from video_pipeline.providers import http_provider
from video_pipeline.providers.contract import Accepted, ProviderError, Recovery, Refused, Unknown
from video_pipeline.providers.document import Document
from video_pipeline.providers.wire import exchange
from video_pipeline_tests.simulator import Fault

JUNK = [None, True, -1, 1e308, float("nan"), "", "²", "\ud800\0", "http://[", "9" * 5000, [], [None], {}]


def spoiled(value: Any) -> Iterator[Any]:
    yield from JUNK
    if isinstance(value, dict):
        for key in value:
            yield from ({**value, key: other} for other in spoiled(value[key]))
    elif isinstance(value, list) and value:
        yield from ([other] for other in spoiled(value[0]))


@pytest.fixture
def outcomes_of(monkeypatch):
    """Runs a step once for real, then on recorded replies with each value spoiled in turn."""

    def run(step):
        recorded, outcomes = [], []
        monkeypatch.setattr(http_provider, "exchange", lambda *args: recorded.append(exchange(*args)) or recorded[-1])
        step()
        for position, reply in enumerate(recorded):
            for value in spoiled(reply.json.value):
                replies = [*recorded, recorded[-1]]
                replies[position] = replace(reply, json=Document(value), body=json.dumps(value).encode())
                monkeypatch.setattr(http_provider, "exchange", lambda *_, r=replies: r.pop(0) if r[1:] else r[0])
                with suppress(ProviderError):
                    outcomes.append(step())
        monkeypatch.setattr(http_provider, "exchange", exchange)
        return outcomes

    return run


def test_a_spoiled_acceptance_is_never_a_refusal(account, outcomes_of):
    prepared = account.prepare()
    outcomes = outcomes_of(lambda: account.provider.submit(prepared))
    assert Unknown in map(type, outcomes)
    assert Refused not in map(type, outcomes)
    assert all(outcome.remote_id.isprintable() for outcome in outcomes if isinstance(outcome, Accepted))


@pytest.mark.parametrize("ending", ["done", "failed", "moderated"])
def test_a_spoiled_poll_gives_only_what_can_be_stored(sim, account, outcomes_of, ending):
    sim.inject(Fault.GENERATION_FAILED, times=ending == "failed")
    sim.refuse_prompts = lambda prompt: ending == "moderated"
    remote_id = account.submit().remote_id
    for outcome in outcomes_of(lambda: account.poll(remote_id)):
        text, usd = getattr(outcome, "detail", getattr(outcome, "status", "")), getattr(outcome, "usd", None)
        assert text.isprintable()
        assert len(text) <= 500
        assert usd is None or 0 <= usd < 10**9
        json.dumps(getattr(outcome, "usage", {}), allow_nan=False)


def test_a_spoiled_upload_or_list_keeps_to_the_contract(account, outcomes_of):
    assert all(len(prepared.marker or "") in (0, 32) for prepared in outcomes_of(account.prepare))
    if account.provider.recovery is Recovery.JOB_LIST:
        account.submit()
        jobs = [job for listing in outcomes_of(account.list_jobs) for job in listing.jobs]
        assert all(job.remote_id and (job.created_at is None or job.created_at.tzinfo) for job in jobs)


@pytest.mark.parametrize("location", [junk for junk in JUNK if isinstance(junk, str)], ids=lambda text: ascii(text[:9]))
@pytest.mark.parametrize("name", ["atlas"])
def test_an_output_that_is_no_url_is_a_provider_error(account, location):
    generated = account.poll(account.submit().remote_id)
    with pytest.raises(ProviderError):
        account.download(replace(generated, location=location))
