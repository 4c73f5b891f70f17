"""The manual says what the code does."""

import re

from prometheus_client import generate_latest

from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.retries import RETRIES
from video_pipeline.queue.states import CLIP_MOVES
from video_pipeline.reports.metrics import registry_of
from video_pipeline_tests.support.processes import ROOT

GUARANTEES = (ROOT / "docs" / "guarantees.md").read_text()
METRICS = (ROOT / "docs" / "reference" / "metrics.md").read_text()
WORKERS = (ROOT / "docs" / "reference" / "workers.md").read_text()


def test_the_diagram_shows_exactly_the_legal_moves():
    drawn = set(re.findall(r"(\w+) --> (\w+)", GUARANTEES))

    assert drawn == {(state, to) for state, moves in CLIP_MOVES.items() for to in moves}


def test_every_error_class_is_explained_with_its_retries():
    retries = {name: int(count) for name, count in re.findall(r"^\| `(\w+)` \| ([1-9]\d*) ", WORKERS, re.MULTILINE)}

    assert retries == RETRIES
    assert [name for name in ErrorClass if f"`{name}`" not in WORKERS] == []


def test_every_metric_is_explained(sqlite_shop):
    exported = re.findall(r"# TYPE (\w+)", generate_latest(registry_of(sqlite_shop.pipeline, None)).decode())

    assert set(re.findall(r"(?:\| |, )`(video_pipeline_\w+)", METRICS)) == set(exported)
