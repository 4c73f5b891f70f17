import pytest

from video_pipeline.masking import mask
from video_pipeline_tests.providers.account import error_of
from video_pipeline_tests.simulator.server import Response, json_response

pytestmark = pytest.mark.parametrize("name", ["atlas"])


def test_a_key_is_masked_everywhere_once_it_has_been_used(sim, account, monkeypatch):
    monkeypatch.setenv(sim.key_variable, "apikey-used-only-here")
    error_of(account.provider.check_key)
    assert mask("Bearer apikey-used-only-here") == "Bearer ***"


def test_a_placeholder_key_does_not_garble_messages(sim, account, monkeypatch):
    monkeypatch.setenv(sim.key_variable, "none")
    error_of(account.provider.check_key)
    assert mask("none left") == "none left"


@pytest.mark.parametrize(
    "response",
    [
        json_response({"msg": "cannot fetch https://cdn.example/a.jpg?signature=hush"}, 400),
        Response(500, rb'{"input": "https:\/\/cdn.example\/a.jpg?expires=1\u0026signature=hush"}'),
    ],
)
def test_a_signed_link_quoted_in_an_error_loses_its_signature(account, answering, response):
    detail = answering(response).provider.submit(account.prepare()).detail
    assert "https://cdn.example/a.jpg?***" in detail
    assert "hush" not in detail


def test_what_is_stored_of_a_prepared_submit_holds_no_secret(sim, account):
    prepared = account.prepare()
    assert sim.signature not in f"{prepared.marker} {prepared.parameters}"
    assert sim.key not in repr(prepared)
    assert sim.signature not in repr(prepared)
