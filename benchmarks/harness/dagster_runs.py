"""Following Dagster's runs by their own timestamps, so that we can ask seldom and take little of the CPU."""

from video_pipeline_tests.support.processes import wait_until

_RUNS = "{ runsOrError { ... on Runs { results { id jobName creationTime endTime } } } }"


def video_runs(dagster):
    runs = dagster.query(_RUNS)["results"]
    return [run for run in runs if run["jobName"].startswith(f"{dagster.catalog}_videos")]


def wait_for_videos(dagster, simulator, total):
    """Until this many clips are bought, their runs have ended, and each partition is green."""
    wait_until(lambda: len(simulator.ledger) >= total, 900, every=0.5)
    wait_until(lambda: all(run["endTime"] for run in video_runs(dagster)), 900, every=2)
    dagster.wait_for(green=total)
