"""Providers with no server, one for each way of finding a lost submit. Tests steer their accounts."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from video_pipeline.providers.contract import (
    Accepted,
    ErrorClass,
    Failed,
    Generated,
    Generating,
    ListedJob,
    Listing,
    Prepared,
    Provider,
    ProviderError,
    Quote,
    Recovery,
    Refused,
    Unknown,
    Unservable,
)
from video_pipeline_tests.simulator.videos import unique_video

PRICE, SPARE_PRICE = Decimal("0.25"), Decimal("0.40")
LOST_REPLY = Unknown("the reply was lost")
"""Billed."""
LOST_REQUEST = Unknown("the request was lost")
"""Not billed."""
FAILED_FREE = Failed(ErrorClass.GENERATION_FAILED, "the model crashed", Decimal(0))


@dataclass
class RemoteJob:
    id: str
    key: str
    prompt: str
    created_at: datetime
    failure: Failed | None = None
    generating: bool = False
    edition: str = ""
    """Changes the bytes of its video."""
    request: object = None

    @property
    def is_billed(self):
        return self.failure != FAILED_FREE

    @property
    def video(self):
        return unique_video("1:1", 1, self.id + self.edition)


@dataclass
class Account:
    clock: object
    price: Decimal = PRICE
    id_prefix: str = "job"
    slow: bool = False
    """New jobs are generating until a test says otherwise."""
    mishaps: deque = field(default_factory=deque)
    """For the next submits: a Refused, a Failed, LOST_REPLY or LOST_REQUEST."""
    errors: dict = field(default_factory=dict)
    """What each free call raises, by its name."""
    trouble: ErrorClass | None = None
    """While it is set, submits and the check of the key fail with it."""
    retired_models: set = field(default_factory=set)
    jobs: list = field(default_factory=list)
    calls: list = field(default_factory=list)

    @property
    def billed(self):
        return [job for job in self.jobs if job.is_billed]

    def times_of(self, call):
        return [at for name, at in self.calls if name == call]

    def receive(self, call):
        self.calls.append((call, self.clock.seconds()))
        if call in self.errors:
            raise self.errors[call]

    def job(self, remote_id):
        return next((job for job in self.jobs if job.id == remote_id), None)


class Forgetful(Provider):
    name = "forgetful"
    default_model = "any"
    account: Account

    def quote(self, request):
        return Quote(PRICE)

    def check_key(self):
        self.account.receive("check_key")
        if self.account.trouble:
            raise ProviderError(self.account.trouble, "it is in trouble")

    def prepare(self, order):
        self.account.receive("prepare")
        return Prepared(order, None, {}, marker=order.idempotency_key)

    def submit(self, prepared):
        account, order = self.account, prepared.order
        account.receive("submit")
        if account.trouble:
            return Refused(account.trouble, "it is in trouble")
        if order.request.model in account.retired_models:
            return Refused(ErrorClass.INVALID_REQUEST, "no such model", 404)
        mishap = account.mishaps.popleft() if account.mishaps else None
        if mishap is LOST_REQUEST or isinstance(mishap, Refused):
            return mishap
        job = self._earlier_job(order.idempotency_key)
        if not job:
            job = RemoteJob(
                f"{account.id_prefix}-{len(account.jobs) + 1}",
                order.idempotency_key,
                order.request.prompt,
                account.clock.time,
            )
            job.failure, job.generating = mishap if isinstance(mishap, Failed) else None, account.slow
            job.request = order.request
            account.jobs.append(job)
        return mishap if mishap is LOST_REPLY else Accepted(job.id)

    def poll(self, remote_id, order):
        self.account.receive("poll")
        job = self.account.job(remote_id)
        if not job:
            raise ProviderError(ErrorClass.POLL_FAILED, "no such job")
        return Generating("running") if job.generating else job.failure or Generated(job.id, self.account.price)

    def download(self, generated, order, target):
        self.account.receive("download")
        target.write_bytes(self.account.job(generated.location).video)

    def _earlier_job(self, key):
        return None


class Lister(Forgetful):
    name = "lister"
    recovery = Recovery.JOB_LIST

    def list_jobs(self, model, since):
        self.account.receive("list_jobs")
        return Listing([ListedJob(job.id, job.created_at, job.key, job.prompt) for job in self.account.jobs], True)


class Replayer(Forgetful):
    name = "replayer"
    recovery = Recovery.KEY_REPLAY

    def _earlier_job(self, key):
        return next((job for job in self.account.jobs if job.key == key), None)


class Spare(Lister):
    """The only one with an account of its own."""

    name = "spare"

    def quote(self, request):
        if request.seconds > 5:
            raise Unservable("seconds", "it makes 5 seconds at most")
        return Quote(None if request.model == "unpriced" else SPARE_PRICE)


PROVIDERS = (Forgetful, Lister, Replayer, Spare)
