"""Where this deployment keeps its state, read from `VIDEO_PIPELINE_*` variables."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from video_pipeline.errors import PipelineError

PREFIX = "VIDEO_PIPELINE_"


def _split_hosts(hosts: object) -> object:
    return hosts.lower().replace(",", " ").split() if isinstance(hosts, str) else hosts


def _plain_address(url: str) -> str:
    # Links are made from it and stored in Dagster, so it has no room for a token or a password.
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url):
        raise ValueError("it must look like https://videos.example.com, with no token or password")
    return url.rstrip("/")


def _web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[!-~]+", url.strip()):
        raise ValueError("it must look like https://hooks.example.com/secret")
    return url.strip()


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    home: Path = Path(".video-pipeline")
    database_url: str | None = Field(default=None, repr=False)
    storage: str | None = None
    plans: Path = Path("data")
    pages_url: Annotated[str, AfterValidator(_plain_address)] = "http://127.0.0.1:3001"
    shopify_url: Annotated[str, AfterValidator(_plain_address)] | None = None
    webhook_url: Annotated[str, AfterValidator(_web_address)] | None = Field(default=None, repr=False)
    keep_days: float | None = Field(default=None, ge=0)
    likeness_weights: Path | None = None
    allowed_hosts: Annotated[frozenset[str], NoDecode, BeforeValidator(_split_hosts)] = frozenset()
    # Too short, and a stalled database sends healthy submits to reconciliation;
    # too long, and a crashed worker's clips sit idle.
    lease_seconds: float = Field(default=30, ge=0.5, le=3600)

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        try:
            return cls(**overrides)
        except ValidationError as error:
            problems = (f"{PREFIX}{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors())
            raise PipelineError(f"{'; '.join(problems)}. Correct the variable or unset it.") from None
