"""The queue's health for Prometheus. Each scrape reads the ledger, so any one process can serve all of it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal

from prometheus_client import CollectorRegistry
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.states import SHOWN_STATES
from video_pipeline.reports.status import queue_status
from video_pipeline.reports.troubles import Kind, troubles

_PREFIX = "video_pipeline_"


def registry_of(pipeline: Pipeline, catalog: str | None) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Ledger(pipeline, catalog))
    return registry


class _Ledger(Collector):
    def __init__(self, pipeline: Pipeline, catalog: str | None) -> None:
        self._pipeline, self._catalog = pipeline, catalog

    def collect(self) -> Iterator[Metric]:
        with self._pipeline.database.read() as tx:
            status = queue_status(tx, self._catalog)
        yield _by("state", "jobs", "Wanted jobs by state", {s: status.jobs.get(s, 0) for s in SHOWN_STATES})
        yield _by("state", "mean_seconds_in_state", "Over the latest moves", status.mean_seconds_in_state)
        yield CounterMetricFamily(f"{_PREFIX}attempts", "Attempts made", status.attempts)
        yield CounterMetricFamily(f"{_PREFIX}expired_leases", "Leases that lapsed", status.expired_leases)
        for name, meaning, value in (
            ("queue_age_seconds", "Wait of the next clip to be sent", round(status.queue_age_seconds, 3)),
            ("unknown_submits", "Submits not settled yet", status.unknown_submits),
            ("invalid_rows", "In the imports in force", status.invalid_rows),
            ("review_backlog", "Jobs that wait for approval", status.review_backlog),
            ("pauses", "Pauses in force", len(status.pauses)),
            ("charged_usd", "Billed or reserved, in all", float(status.usd_charged)),
        ):
            yield GaugeMetricFamily(_PREFIX + name, meaning, value)
        catalogs = status.catalogs
        yield _by("catalog", "today_usd", "Billed or reserved today", {c.name: c.usd_today for c in catalogs})
        yield _by("catalog", "today_clips", "Charged today", {c.name: c.clips_today for c in catalogs})
        yield _by("catalog", "month_usd", "Billed or reserved this month", {c.name: c.usd_this_month for c in catalogs})

        found = Counter((each.catalog, each.kind) for each in troubles(self._pipeline, self._catalog))
        gauge = GaugeMetricFamily(f"{_PREFIX}troubles", "What needs a person", labels=["catalog", "kind"])
        for catalog in catalogs:
            for kind in Kind:
                gauge.add_metric([catalog.name, kind], found[catalog.name, kind])
        yield gauge


def _by(label: str, name: str, meaning: str, values: Mapping[str, float | Decimal]) -> Metric:
    gauge = GaugeMetricFamily(_PREFIX + name, meaning, labels=[label])
    for each, value in values.items():
        gauge.add_metric([each], float(value))
    return gauge
