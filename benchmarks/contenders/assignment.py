"""What a contender's process is told, and its entry point."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from benchmarks.harness.meters import stopwatch
from video_pipeline.plan.loading import load_plan
from video_pipeline.plan.model import Plan
from video_pipeline.settings import Settings


@dataclass(frozen=True)
class Assignment:
    jobs: int
    plan: Plan
    settings: Settings
    """Its `lease_seconds` is also how long a peer waits before it takes a silent worker for dead."""
    tuning: dict


def run(module, tuning, jobs, plan_file, server_pid, resume):
    contender = import_module(f"benchmarks.contenders.{module}")
    assignment = Assignment(jobs, load_plan(Path(plan_file)), Settings(), tuning)
    if not resume:
        contender.enqueue(assignment)
    with stopwatch(server_pid) as figures:
        contender.work(assignment)
    return figures
