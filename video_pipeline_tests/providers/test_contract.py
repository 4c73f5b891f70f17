"""What the queue relies on, checked for every adapter against its simulator's ledger."""

from dataclasses import replace

import pytest

from video_pipeline.providers.contract import Accepted, ErrorClass, Failed, Generating, Recovery, Refused, Unknown
from video_pipeline.providers.registry import provider_class, provider_names
from video_pipeline_tests.providers.account import error_of
from video_pipeline_tests.simulator import SIMULATORS, Fault
from video_pipeline_tests.simulator.server import Response, closed_port

LISTING = ["atlas", "fal", "replicate"]
listing_providers = pytest.mark.parametrize("name", LISTING)


def test_no_adapter_is_left_out_of_this_suite():
    assert set(provider_names()) - {"local"} <= SIMULATORS.keys()
    assert [name for name in provider_names() if provider_class(name).recovery is Recovery.JOB_LIST] == LISTING


@pytest.mark.parametrize("aspect_ratio", ["9:16", "1:1"])
def test_a_clip_is_bought_once_and_arrives_unchanged(sim, account, aspect_ratio):
    prepared = account.prepare(aspect_ratio=aspect_ratio)
    assert not sim.ledger
    accepted = account.provider.submit(prepared)
    [bill] = sim.ledger
    request = prepared.order.request
    assert (bill.remote_id, bill.prompt, bill.seconds) == (accepted.remote_id, request.prompt, request.seconds)
    assert (bill.model, bill.aspect_ratio) == (sim.model, aspect_ratio)
    assert prepared.parameters.items() <= bill.arguments.items()
    generated = account.poll(accepted.remote_id)
    assert account.download(generated) == bill.video
    assert generated.usd in (bill.usd, None)
    assert account.provider.quote(request).usd == (bill.usd if account.provider.known_models() else None)


def test_an_unfinished_job_is_generating(sim, account):
    sim.generation_seconds = 60
    assert isinstance(account.poll(account.submit().remote_id), Generating)


@pytest.mark.parametrize("error_class", [ErrorClass.MODERATED, ErrorClass.GENERATION_FAILED])
def test_a_failed_job_is_free_only_if_the_ledger_agrees(sim, account, error_class):
    sim.refuse_prompts = lambda prompt: error_class is ErrorClass.MODERATED
    sim.inject(Fault.GENERATION_FAILED)
    outcome = account.poll(account.submit().remote_id)
    assert isinstance(outcome, Failed)
    assert outcome.error_class is error_class
    assert outcome.usd in (sim.ledger[0].usd, None)
    assert sim.signature not in outcome.detail


@pytest.mark.parametrize("fault", [Fault.BAD_KEY, Fault.NO_CREDIT, Fault.RATE_LIMITED])
def test_trouble_with_the_account_is_a_refusal(sim, account, fault):
    sim.inject(fault)
    outcome = account.submit()
    assert isinstance(outcome, Refused)
    assert outcome.error_class is ErrorClass[fault.name]
    assert outcome.retry_after == (1 if fault is Fault.RATE_LIMITED else None)
    assert sim.key not in outcome.detail
    assert (sim.submits, sim.ledger) == (1, [])


@pytest.mark.parametrize(
    "fault",
    [Fault.LOST_REPLY, Fault.ERROR_AFTER_BILLING, Fault.NOT_JSON, Fault.ERROR_BEFORE_BILLING, Fault.ERROR_INSIDE_200],
)
def test_a_doubtful_submit_is_unknown_and_is_not_sent_again(sim, account, fault):
    sim.inject(fault)
    assert isinstance(account.submit(), Unknown)
    assert sim.submits == 1


def test_a_submit_that_times_out_is_unknown(sim, account, connect):
    prepared = account.prepare()
    sim.latency = 2
    outcome = connect(timeout_seconds=0.15).provider.submit(prepared)
    assert isinstance(outcome, Unknown)
    assert "within 0.15 s" in outcome.detail


def test_no_connection_is_an_outage_and_proves_a_submit_unsent(account, connect):
    with closed_port() as url:
        unreachable = connect(base_url=url)
        outcome = unreachable.provider.submit(account.prepare())
        assert isinstance(outcome, Refused)
        assert outcome.error_class is error_of(unreachable.poll, "job").error_class is ErrorClass.OUTAGE


@pytest.mark.parametrize("status", [307, 408, 499, 502, 504])
def test_a_redirect_or_a_gateway_giving_up_is_unknown(sim, account, answering, status):
    elsewhere = answering(Response(status, headers={"Location": sim.base_url}))
    outcome = elsewhere.provider.submit(account.prepare())
    assert isinstance(outcome, Unknown)
    assert (outcome.http_status, len(answering.requests), sim.submits) == (status, 1, 0)


def test_a_request_that_the_provider_turns_down_is_invalid(account, answering):
    outcome = answering(Response(422, b"<p>duration is too long</p>")).provider.submit(account.prepare())
    assert outcome == Refused(ErrorClass.INVALID_REQUEST, "HTTP 422: duration is too long", 422)


@pytest.mark.parametrize(
    ("fault", "error_classes"),
    [
        (Fault.POLL_ERROR, {ErrorClass.POLL_FAILED}),
        (Fault.DONE_WITHOUT_VIDEO, {ErrorClass.NO_OUTPUT, ErrorClass.OUTPUT_EXPIRED}),
        (Fault.EXPIRED_OUTPUT, {ErrorClass.OUTPUT_EXPIRED}),
        (Fault.BROKEN_DOWNLOAD, {ErrorClass.DOWNLOAD_FAILED}),
    ],
)
def test_polling_again_recovers_a_paid_clip(sim, account, fault, error_classes):
    remote_id = account.submit().remote_id
    sim.inject(fault)
    error = error_of(account.collect, remote_id)
    assert error.error_class in error_classes
    assert sim.signature not in str(error)
    assert [account.collect(remote_id)] == [bill.video for bill in sim.ledger]


def test_an_error_in_writing_stays_an_os_error(account, tmp_path):
    remote_id = account.submit().remote_id
    with pytest.raises(FileNotFoundError):
        replace(account, target=tmp_path / "missing" / "clip.mp4").collect(remote_id)


def test_checking_the_key_buys_nothing(sim, account, monkeypatch):
    monkeypatch.setenv(sim.key_variable, f" {sim.key}\n")
    account.provider.check_key()
    monkeypatch.setenv(sim.key_variable, "a-wrong-key-that-is-echoed")
    error = error_of(account.provider.check_key)
    assert error.error_class is ErrorClass.BAD_KEY
    assert sim.key_variable in str(error)
    assert "a-wrong-key" not in str(error)
    assert sim.submits == 0


@pytest.mark.parametrize("key", ["", "two\nlines", "clé-à-accents"])
def test_an_unusable_key_names_its_variable_and_sends_nothing(sim, account, monkeypatch, key):
    prepared = account.prepare()
    monkeypatch.setenv(sim.key_variable, key)
    outcome = account.provider.submit(prepared)
    assert (type(outcome), outcome.error_class, sim.submits) == (Refused, ErrorClass.BAD_KEY, 0)
    assert outcome.detail.startswith(sim.key_variable)


def test_an_output_link_goes_through_the_guard(sim, account, connect):
    generated = account.poll(account.submit().remote_id)
    private = replace(generated, location=sim.video_url(sim.ledger[0]))
    assert "private address" in str(error_of(connect(allowed_hosts=frozenset()).download, private))


@pytest.mark.parametrize("name", ["fal", "runway"])
def test_an_upload_link_goes_through_the_guard(connect):
    assert "private address" in str(error_of(connect(allowed_hosts=frozenset()).prepare))


def test_a_remote_id_cannot_change_the_path(answering):
    error_of(answering(Response(404)).poll, "../account?x=#")
    assert "/..%2Faccount%3Fx%3D%23" in answering.requests[0].path


@pytest.mark.parametrize("name", ["replaying"])
def test_replaying_a_key_finds_the_first_job(sim, account):
    order = account.order()
    sim.inject(Fault.LOST_REPLY)
    account.provider.submit(account.provider.prepare(order))
    outcome = account.provider.submit(account.provider.prepare(order))
    assert isinstance(outcome, Accepted)
    assert [bill.remote_id for bill in sim.ledger] == [outcome.remote_id]


@listing_providers
def test_a_lost_submit_is_found_among_its_twins_pages_back(sim, account):
    lost, twin = account.prepare(), account.prepare()
    sim.inject(Fault.LOST_REPLY)
    for prepared in [lost] + [twin] * 110:
        account.provider.submit(prepared)
    listing = account.list_jobs()
    [found] = [job for job in listing.jobs if job.marker == lost.marker]
    assert (found.remote_id, found.prompt) == (sim.ledger[0].remote_id, lost.order.request.prompt)
    assert found.created_at.timestamp() == pytest.approx(sim.ledger[0].accepted_at, abs=1)
    assert len(listing.jobs) == 111


@listing_providers
def test_only_a_list_that_shows_unfinished_jobs_proves_absence(sim, account):
    sim.generation_seconds = 60
    account.submit()
    listing = account.list_jobs()
    assert listing.proves_absence == bool(listing.jobs) == (sim.name != "fal")


@listing_providers
def test_a_broken_list_is_an_error_and_not_an_empty_list(sim, account):
    sim.inject(Fault.LIST_ERROR)
    assert error_of(account.list_jobs).error_class is ErrorClass.POLL_FAILED


@listing_providers
def test_a_key_that_may_not_list_does_not_pause_the_provider(answering):
    assert error_of(answering(Response(403)).list_jobs).error_class is ErrorClass.POLL_FAILED
