"""What a partition's page and an import's page show."""

from base64 import b64encode
from dataclasses import asdict
from datetime import datetime
from typing import Any

import dagster as dg

from video_pipeline.ads.description import words_of
from video_pipeline.defs.next_steps import finding_in_ui_terms, launchpad_links, next_step
from video_pipeline.errors import PipelineError
from video_pipeline.imports.report import REPORT_COLUMNS, ImportReport, by_cause
from video_pipeline.media.children import run_in_child
from video_pipeline.media.verify import poster_frame
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.states import Cut
from video_pipeline.reports.explanations import Explanation
from video_pipeline.reports.lineage import Lineage
from video_pipeline.storage.store import Store

# Every event is a row in Dagster's database, so what it embeds stays small.
_POSTER_WIDTH = 144
_FINDINGS_SHOWN = 200
_ATTEMPT_FIELDS = (
    *("outcome", "billed_usd", "error_class", "http_status", "started_at", "ended_at", "remote_id"),
    *("detail", "estimate_usd", "worker"),
)
NO_VIDEO = dict.fromkeys(("poster", "uri", "sha256"), "withdrawn")
"""A partition's page shows its last materialization's entries, unless a later observation has the same ones."""


def explanation_metadata(job: Lineage, explanation: Explanation) -> dict[str, Any]:
    return {
        "why": explanation.why,
        "next_step": next_step(job, explanation.waits),
        # Always there, or an earlier observation's links would stay on the page.
        "launchpad": dg.MetadataValue.md(links) if (links := launchpad_links(job)) else "Nothing to fill in.",
        "state": job.state,
        **({"replaced_by": explanation.replaced_by} if explanation.replaced_by else {}),
    }


def video_metadata(job: Lineage, pipeline: Pipeline) -> dict[str, Any]:
    made, latest = job.imports[0], job.imports[-1]
    attempts = [
        {"number": str(number), "take": str(take)} | {name: _cell(getattr(attempt, name)) for name in _ATTEMPT_FIELDS}
        for number, take, attempt in job.numbered_attempts()
    ]
    metadata = {
        "poster": _poster(job, pipeline.store),
        "video": dg.MetadataValue.url(f"{pipeline.settings.pages_url}/videos/{job.key}"),
        "state": job.state,
        "blocked": "; ".join(f"by {block.actor}: {block.reason}" for block in job.blocks) or None,
        "product": f"{job.product_id}: {latest.snapshot['name']}",
        "template": f"{job.template} {job.template_version}, {job.variant}, {job.locale}, {job.aspect_ratio}",
        "cut": "for the shop's own pages" if job.cut == Cut.PAGE else None,
        "fallback": job.fallback_request and "{provider} {model}".format_map(job.fallback_request),
        "prompt": job.request["prompt"],
        "captions": " | ".join(words_of(job.captions)) or None,
        "model": f"{job.request['provider']}: {job.request['model']}",
        "cost_usd": "unknown" if job.usd is None else float(job.usd),
        "import_id": made.import_id,
        "import_source": made.source,
        "imported_at": dg.MetadataValue.timestamp(made.imported_at),
        "row": made.row,
        "attempts": text_table(attempts, ("number", "take", *_ATTEMPT_FIELDS)),
        "snapshot": made.snapshot_hash,
        "request_hash": job.request_hash,
        "take": job.take,
        "likeness_score": job.likeness_score,
        "likeness_version": job.likeness_version,
        "uri": job.uri and dg.MetadataValue.path(job.uri),
        "sha256": job.sha256,
    }
    return {name: value for name, value in metadata.items() if value is not None}


def raw_import_metadata(report: ImportReport, report_uri: str) -> dict[str, Any]:
    gravest_first = [finding for group in by_cause(report.findings) for finding in group[:20]][:_FINDINGS_SHOWN]
    findings = [
        {name: _cell(getattr(finding, name)) for name in REPORT_COLUMNS}
        | {"reason": finding_in_ui_terms(finding.reason)}
        for finding in gravest_first
    ]
    return {
        "import_id": report.import_id,
        "status": report.status,
        "unchanged": report.unchanged,
        "source": report.source,
        "sha256": report.source_sha256,
        "platform": report.file.platform,
        "encoding": report.file.encoding,
        "dagster/row_count": report.file.rows,
        "finding_count": len(report.findings),
        "findings": text_table(findings, REPORT_COLUMNS),
        "report": dg.MetadataValue.path(report_uri),
        **({"corrects_import_id": report.corrects_import_id} if report.corrects_import_id else {}),
    }


def counts_metadata(report: ImportReport, *prefixes: str) -> dict[str, Any]:
    counts = {name: count for name, count in asdict(report.counts).items() if name.startswith(prefixes)}
    return {"import_id": report.import_id, **counts}


def column_schema(**descriptions: str) -> dict[str, Any]:
    columns = [dg.TableColumn(name, description=text) for name, text in descriptions.items()]
    return {"dagster/column_schema": dg.TableSchema(columns)}


def _poster(job: Lineage, store: Store) -> Any:
    if not job.object_key:
        return None
    try:
        with store.as_file(job.object_key) as path:
            jpeg = run_in_child(poster_frame, path, _POSTER_WIDTH)
    except PipelineError:
        return None
    return dg.MetadataValue.md(f"![poster frame](data:image/jpeg;base64,{b64encode(jpeg).decode()})")


def text_table(rows: list[dict[str, Any]], columns: tuple[str, ...]) -> Any:
    schema = dg.TableSchema([dg.TableColumn(name) for name in columns])
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], schema)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        # Spaces and hyphens that cannot break, or the UI would fold a time into four lines.
        return f"{value:%Y‑%m‑%d\xa0%H:%M:%S}\xa0UTC"
    return "" if value is None else str(value)
