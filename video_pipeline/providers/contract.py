"""What every provider adapter offers. Expected outcomes are values; a free call that fails raises ProviderError."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar

from video_pipeline.errors import PipelineError
from video_pipeline.masking import masked_detail
from video_pipeline.plan.model import Fit, ProviderOptions


class ErrorClass(StrEnum):
    """Why something failed, in the same words for every provider."""

    # These pause the provider for all workers, and cost no clip a retry.
    BAD_KEY = "bad_key"
    NO_CREDIT = "no_credit"
    RATE_LIMITED = "rate_limited"
    OUTAGE = "outage"
    # The provider made no clip.
    INVALID_REQUEST = "invalid_request"
    MODERATED = "moderated"
    GENERATION_FAILED = "generation_failed"
    # The clip is paid for but not yet ours. Trying again buys nothing.
    POLL_FAILED = "poll_failed"
    NO_OUTPUT = "no_output"
    OUTPUT_EXPIRED = "output_expired"
    DOWNLOAD_FAILED = "download_failed"
    CORRUPT_OUTPUT = "corrupt_output"
    STORAGE_FAILED = "storage_failed"
    TIMED_OUT = "timed_out"
    # Set by the queue, never by an adapter.
    UNKNOWN_SUBMIT = "unknown_submit"
    REBUY_HELD = "rebuy_held"
    AWAITS_RENEWAL = "awaits_renewal"
    RUN_TERMINATED = "run_terminated"
    NO_WEIGHTS = "no_weights"
    JUDGING_FAILED = "judging_failed"
    CAPTION_FAILED = "caption_failed"
    INTERNAL_ERROR = "internal_error"
    WORKER_DIED = "worker_died"
    STEP_HUNG = "step_hung"


class Recovery(StrEnum):
    """How a submit whose reply was lost can be found again."""

    KEY_REPLAY = "key_replay"
    """Submitting again with the same idempotency key returns the first job, and bills once."""
    JOB_LIST = "job_list"
    NONE = "none"


@dataclass(frozen=True, slots=True)
class ClipRequest:
    """All that decides a clip. Its canonical JSON gives the request hash."""

    provider: str
    model: str
    prompt: str
    seconds: int
    aspect_ratio: str
    fit: Fit
    image_sha256: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """As the plan states them. The adapter's defaults stay out, so a new model table changes no hash."""
    fields: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Quote:
    usd: Decimal | None
    """None when the price is not known, which is not the same as free."""
    max_prompt_chars: int | None = None
    frame_size: tuple[int, int] | None = None
    """Of the finished clip, where it can be foreseen."""


@dataclass(frozen=True, slots=True)
class KnownModel:
    """A model as `providers` lists it. An empty tuple allows any value."""

    model: str
    seconds: tuple[int, ...] = ()
    aspect_ratios: tuple[str, ...] = ()
    usd_per_second: Decimal | None = None
    """With `defaults` in force."""
    max_prompt_chars: int | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    read_on: date | None = None


@dataclass(frozen=True, slots=True)
class Order:
    """One attempt at a request."""

    request: ClipRequest
    idempotency_key: str
    """Unique to the attempt, and the same when it is replayed."""
    read_image: Callable[[], bytes]
    """The product's picture as imported, not yet fitted."""


@dataclass(frozen=True, slots=True)
class Prepared:
    """A submit with all its free work done."""

    order: Order
    payload: Any
    """For the adapter alone; never stored."""
    parameters: Mapping[str, Any]
    """What the model is told besides prompt and image, defaults included. Stored with the attempt."""
    marker: str | None = None
    """What `list_jobs` will report as this job's marker. Stored, so it holds no secret."""
    send_by: float = math.inf
    """Set by the worker, on the clock of `time.time`. A request that left any later could be bought twice."""


@dataclass(frozen=True, slots=True)
class Accepted:
    remote_id: str
    http_status: int | None = None
    request_id: str | None = None


@dataclass(frozen=True, slots=True)
class Refused:
    """Proved not accepted: no connection was made, or the provider definitely said no."""

    error_class: ErrorClass
    detail: str
    http_status: int | None = None
    request_id: str | None = None
    retry_after: float | None = None


@dataclass(frozen=True, slots=True)
class Unknown:
    """The request may have been accepted and billed."""

    detail: str
    http_status: int | None = None
    request_id: str | None = None


@dataclass(frozen=True, slots=True)
class Generating:
    status: str
    """The provider's own word, for the poll history."""


@dataclass(frozen=True, slots=True)
class Generated:
    location: str
    """Where `download` finds the clip. It may be signed, so it is never stored."""
    usd: Decimal | None = None
    usage: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Failed:
    """The provider ended the job without a clip."""

    error_class: ErrorClass
    detail: str
    usd: Decimal | None = None
    """Zero only where failures are known to be free: nothing else is ever bought again unasked."""


@dataclass(frozen=True, slots=True)
class ListedJob:
    """A job in the provider's own list. None stands for whatever the list does not echo."""

    remote_id: str
    created_at: datetime | None
    marker: str | None
    prompt: str | None


@dataclass(frozen=True, slots=True)
class Listing:
    jobs: list[ListedJob]
    proves_absence: bool
    """True only if the list includes queued jobs and was read back past the time asked for, missing none."""


SubmitOutcome = Accepted | Refused | Unknown
PollOutcome = Generating | Generated | Failed


class ProviderError(PipelineError):
    """A free call failed, and may be repeated."""

    def __init__(
        self, error_class: ErrorClass, detail: str, *, http_status: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(masked_detail(detail))
        self.error_class = error_class
        self.http_status = http_status
        self.retry_after = retry_after


class Unservable(PipelineError):
    """The model cannot make what the template asks for."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(reason)
        self.key = key
        """The plan key at fault: `model`, `seconds`, `aspect_ratios`, `parameters`, `fields` or `base_url`."""


class Provider(ABC):
    """One account at one provider. An instance is shared by threads, and building one never fails or calls out."""

    name: ClassVar[str]
    version: ClassVar[str] = "1"
    recovery: ClassVar[Recovery] = Recovery.NONE
    paid: ClassVar[bool] = True
    generates: ClassVar[bool] = True
    """A model makes the footage, so its ads are labelled."""
    default_model: ClassVar[str | None] = None
    default_base_url: ClassVar[str | None] = None
    key_variable: ClassVar[str | None] = None
    """The usual variable for the key. Read `key_from`, which heeds the plan."""

    def __init__(self, options: ProviderOptions, allowed_hosts: frozenset[str]) -> None:
        self.options = options
        self.allowed_hosts = allowed_hosts
        self.key_from = options.key_from or self.key_variable

    @classmethod
    def known_models(cls) -> list[KnownModel]:
        """The models that a template can name without stating `fields`."""
        return []

    @abstractmethod
    def quote(self, request: ClipRequest) -> Quote:
        """Price a request without calling out, or raise Unservable. Ignores the prompt and the image."""

    @abstractmethod
    def check_key(self) -> None:
        """Prove with a free call that the provider is up and takes our key."""

    @abstractmethod
    def prepare(self, order: Order) -> Prepared:
        """Fit and upload the image and build the payload. Free, and safe to repeat."""

    @abstractmethod
    def submit(self, prepared: Prepared) -> SubmitOutcome:
        """Send the one paid request, at most once."""

    @abstractmethod
    def poll(self, remote_id: str, order: Order) -> PollOutcome:
        """Ask how a job stands. "Done" without a video raises NO_OUTPUT."""

    @abstractmethod
    def download(self, generated: Generated, order: Order, target: Path) -> None:
        """Write the clip's bytes, unchanged, to `target`. An error in writing stays an OSError."""

    def list_jobs(self, model: str, since: datetime) -> Listing:
        """The account's jobs for this model, back to `since`. Only for Recovery.JOB_LIST."""
        raise NotImplementedError


def account_of(provider: Provider) -> str:
    """The name that pauses, slots and rates go by: the adapter, its server and the variable that holds its key."""
    base_url = provider.options.base_url
    server = f" at {base_url}" if base_url not in (None, provider.default_base_url) else ""
    key = f" with {provider.key_from}" if provider.key_from != provider.key_variable else ""
    return provider.name + server + key
