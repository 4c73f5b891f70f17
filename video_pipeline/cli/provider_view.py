"""Adapters and their known models in the terminal."""

import os
from typing import Any

import typer
from pydantic import ValidationError

from video_pipeline.cli.terminal import print_table, say
from video_pipeline.money import dollars
from video_pipeline.plan.model import ProviderOptions
from video_pipeline.providers.contract import Provider, ProviderError, Recovery
from video_pipeline.providers.registry import provider_class
from video_pipeline.settings import Settings

_RECOVERY = {
    Recovery.KEY_REPLAY: "a lost submit is sent again without a second charge",
    Recovery.JOB_LIST: "a lost submit is looked for in its job list",
    Recovery.NONE: "a lost submit cannot be looked for",
}


def describe(provider: type[Provider]) -> dict[str, Any]:
    return {
        "name": provider.name,
        "paid": provider.paid,
        "recovery": provider.recovery,
        "key_variable": provider.key_variable,
        "key_is_set": bool(os.environ.get(provider.key_variable or "", "").strip()),
        "models": provider.known_models(),
    }


def print_providers(providers: list[dict[str, Any]]) -> None:
    for provider in providers:
        key = f"{provider['key_variable']} is {'set' if provider['key_is_set'] else 'not set'}"
        say(provider["name"], "bold")
        say(f"{key if provider['key_variable'] else 'needs no key'}; {_RECOVERY[provider['recovery']]}", "dim")
        rows = [
            (m.model, _lengths(m.seconds), " ".join(m.aspect_ratios) or "any", dollars(m.usd_per_second), m.read_on)
            for m in provider["models"]
        ]
        if rows:
            print_table(("Model", "Seconds", "Ratios", "Per second", "As of"), rows, right=("Per second",))
        say()


def test_key(name: str, base_url: str | None, key_from: str | None) -> str | None:
    """What is wrong, if anything."""
    try:
        options = ProviderOptions(base_url=base_url, key_from=key_from)
    except ValidationError as error:
        problem = error.errors()[0]
        option = "--" + str(problem["loc"][0]).replace("_", "-")
        raise typer.BadParameter(problem["msg"].removeprefix("Value error, "), param_hint=option) from None
    try:
        provider_class(name)(options, Settings.load().allowed_hosts).check_key()
    except ProviderError as error:
        return f"{error.error_class}: {error}"
    return None


def _lengths(seconds: tuple[int, ...]) -> str:
    if len(seconds) > 3 and seconds[-1] - seconds[0] == len(seconds) - 1:
        return f"{seconds[0]}-{seconds[-1]}"
    return " ".join(map(str, seconds)) or "any"
