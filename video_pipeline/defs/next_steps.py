"""Advice in the terms of Dagster's UI: a button to press, or a job whose Launchpad opens filled in."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

import yaml

from video_pipeline.defs.names import Names
from video_pipeline.queue.states import State
from video_pipeline.reports.advice import Remedy, advice_for, confirming_by
from video_pipeline.reports.lineage import Lineage
from video_pipeline.reports.waits import Cause, Wait

_THEN_RESUME = "Then launch resume_video_jobs, or wait five minutes for the next probe."
_CURES = {
    Cause.BAD_KEY: f"Correct the key in the code location's environment, and restart it. {_THEN_RESUME}",
    Cause.NO_CREDIT: f"Add credit in the provider's console. {_THEN_RESUME}",
    Cause.NO_ADAPTER: "Install the adapter in the code location, and reload it.",
    Cause.NO_WEIGHTS: f"Make the weights available to the code location. {_THEN_RESUME}",
    Cause.STORAGE_FAILED: "Free some space or mend the store, then launch retry_video_jobs.",
    Cause.PROVIDER_TROUBLE: "The sensor keeps probing, and goes on once the provider answers.",
    Cause.PAUSED: "Launch resume_video_jobs to go on.",
    Cause.NO_PRICE: "Or launch budget_video_jobs to remove that cap.",
    Cause.BUDGET: (
        "The sensor goes on once its day or month is over, at midnight UTC. To go on now, raise `budget` in the plan "
        "and import again, or launch budget_video_jobs for the cap over all catalogs."
    ),
}


def cause_and_cure(waits: Sequence[Wait]) -> str:
    return "\n".join(f"{wait.reason} {_CURES[wait.cause]}" for wait in waits)


def finding_in_ui_terms(reason: str) -> str:
    return confirming_by("launch confirm_video_jobs", reason)


def import_first(names: Names) -> str:
    return f"Its partitions come from imports: launch the job {names.of('import')} first, and add none by hand."


class Launch(NamedTuple):
    """Of an operator job."""

    action: str
    config: dict[str, Any]
    detail: str = ""

    @property
    def job(self) -> str:
        return f"{self.action}_video_jobs"

    @property
    def address(self) -> str:
        """Relative to an asset's page, so that it holds on any host. `guess` finds the job's code location."""
        run_config = yaml.safe_dump({"ops": {self.action: {"config": self.config}}})
        return f"../../guess/{self.job}/playground/setup?config={quote(run_config, safe='')}"


def next_step(job: Lineage, waits: Sequence[Wait]) -> str:
    if job.state == State.SUPERSEDED:
        return "None. This partition leaves by itself, once no run or backfill names it."
    if advice := advice_for(job.state, job.error_class):
        choices = (f"{purpose}, launch {each.job}{each.detail}." for purpose, each in _launches(job).items())
        return "\n".join(filter(None, (advice.first, *choices)))
    return "\n".join(_CURES[wait.cause] for wait in waits) or "None. The sensor takes it up."


def launchpad_links(job: Lineage) -> str:
    """The jobs that `next_step` names, as a Markdown list."""
    return "\n".join(f"- {purpose}: [{each.job}]({each.address})" for purpose, each in _launches(job).items())


def launch_for(remedy: Remedy, job: Lineage) -> Launch:
    keys, catalog = {"keys": [job.key]}, {"catalog": job.catalog}
    # An empty text is refused, so the person must fill it in.
    return {
        Remedy.RETRY: Launch("retry", keys),
        Remedy.ADOPT: Launch("resolve", keys | {"resolution": "adopt", "remote_id": ""}, " with its `remote_id`"),
        Remedy.NOT_SENT: Launch("resolve", keys | {"resolution": "not_sent"}, " with `not_sent`"),
        Remedy.RESEND: Launch("resolve", keys | {"resolution": "resend"}, " with `resend`"),
        Remedy.CONFIRM: Launch("confirm", catalog),
        Remedy.RESUME: Launch("resume", catalog),
        Remedy.UNBLOCK: Launch("unblock", {"ids": [job.product_id]}),
        Remedy.APPROVE: Launch("approve", keys),
        Remedy.REJECT: Launch("reject", keys | {"reason": ""}, " with a `reason`"),
        Remedy.NEW_TAKE: Launch("reject", keys | {"reason": "", "new_take": True}, " with a `reason` and `new_take`"),
    }[remedy]


def _launches(job: Lineage) -> dict[str, Launch]:
    """By what each is for."""
    advice = advice_for(job.state, job.error_class)
    return {purpose: launch_for(remedy, job) for remedy, purpose in advice.choices.items()} if advice else {}
