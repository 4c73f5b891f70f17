"""Runs, the sensor, checks and partitions say why there is no video, and what to do about it."""

import re
from urllib.parse import unquote

import dagster as dg
import pytest
import yaml

from video_pipeline.defs.next_steps import launch_for
from video_pipeline.reports.advice import Remedy
from video_pipeline_tests.simulator import Fault

pytestmark = pytest.mark.filterwarnings("ignore::dagster.BetaWarning")


def launch_in(markdown):
    """The job and the run config of the first link."""
    job, config = re.search(r"guess/(\w+)/playground/setup\?config=([^)]+)\)", markdown).groups()
    return job, yaml.safe_load(unquote(config))


@pytest.mark.parametrize(
    ("fault", "cause", "cure"),
    [(Fault.BAD_KEY, "is missing or refused", "Correct the key"), (Fault.NO_CREDIT, "has no credit", "Add credit")],
)
def test_a_bad_key_or_no_credit_fails_the_run_and_is_named_everywhere(dagster, atlas, fault, cause, cure):
    atlas.fault_rates[fault] = 1
    dagster.shop.import_()

    dagster.settle()

    [result], check, page = dagster.results, dagster.check("can_buy"), dagster.page(dagster.keys()[1])
    for said in (dagster.said(result), dagster.skip_reason, check.description, page["why"] + page["next_step"]):
        assert cause in said and cure in said
    assert not result.success and dagster.colours() == ["red"] * 2
    assert (check.passed, check.severity) == (False, dg.AssetCheckSeverity.ERROR)

    atlas.fault_rates.clear()
    dagster.shop.plan["budget"] = {"clips_per_day": 1}
    dagster.shop.import_()
    first, second = dagster.keys()
    assert dagster.materialize(first).success
    dagster.settle()
    assert dagster.page(second)["why"].startswith("It waits. Today's budget") and cause not in dagster.skip_reason


def test_a_spent_budget_and_a_pause_are_named_without_failing(dagster):
    dagster.shop.plan["budget"] = {"clips_per_day": 1}
    dagster.shop.import_()
    dagster.settle()
    assert "budget does not cover another clip, after 1 clip" in dagster.skip_reason
    dagster.operate("pause", by="ana", reason="stocktaking")

    result = dagster.materialize(dagster.keys()[1])

    assert result.success and not dagster.tick()
    check = dagster.check("can_buy")
    for said in (dagster.said(result), dagster.skip_reason, check.description):
        assert all(words in said for words in ("everything: stocktaking", "resume_video_jobs", "raise `budget`"))
    assert (check.passed, check.severity) == (False, dg.AssetCheckSeverity.WARN)
    assert dagster.instance.get_run_by_id(result.run_id).tags["video-pipeline/waiting_for"] == "budget, paused"
    assert "Still paused: everything, by ana" in dagster.said(dagster.operate("resume", provider="atlas"))


def test_a_new_take_under_a_pause_shows_the_rejection_and_what_it_waits_for(dagster):
    dagster.shop.stock(1).run()
    dagster.settle()
    [key] = dagster.keys()
    dagster.operate("pause", reason="stocktaking")
    dagster.operate("reject", keys=[key], reason="dull", new_take=True, by="ana")

    dagster.settle()

    page = dagster.page(key)
    assert re.fullmatch(
        r"Take 1 was rejected by ana.*: dull\. Take 2 waits\. .* everything: stocktaking\.", page["why"]
    )
    assert (page["state"], page["uri"], dagster.colours()) == ("ready", "withdrawn", ["red"])
    assert "resume_video_jobs" in page["next_step"] and page["why"] in dagster.said(dagster.results[0])

    assert dagster.said(dagster.operate("resume")) == "Ended 1 pause."
    dagster.settle()
    attempts = [(row.data["number"], row.data["take"]) for row in dagster.page(key)["attempts"].records]
    assert attempts == [("1", "1"), ("2", "2")] and "why" not in dagster.page(key)


def test_a_red_partitions_next_step_is_a_job_that_cures_it(dagster, atlas):
    atlas.refuse_prompts = lambda prompt: True
    dagster.shop.stock(1).run()
    dagster.settle()
    page = dagster.page(dagster.keys()[0])
    assert page["why"].startswith("moderated: ")
    assert page["next_step"].endswith("import again.\nTo send it unchanged, launch retry_video_jobs.")
    check = dagster.check("nothing_parked")
    [listed] = check.metadata["jobs"].records
    assert not check.passed
    assert listed.data == {"key": dagster.keys()[0], "why": page["why"], "next_step": page["next_step"]}
    atlas.refuse_prompts = lambda prompt: False
    dagster.operate("pause", reason="stocktaking")

    assert dagster.execute(*launch_in(page["launchpad"])).success

    dagster.settle()
    assert dagster.shop.states() == {"ready": 1} and "stocktaking" in dagster.page(dagster.keys()[0])["why"]
    assert dagster.check("nothing_parked").passed
    for remedy in Remedy:
        job, config = launch_in(f"({launch_for(remedy, dagster.shop.jobs()[0]).address})")
        dg.validate_run_config(dagster.definitions.resolve_job_def(job), config)
