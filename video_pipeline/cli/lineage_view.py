"""A job's and an import's lineage in the terminal."""

from typing import Any

from video_pipeline.ads.description import words_of
from video_pipeline.cli.terminal import STATE_STYLES, plain, print_facts, print_table, say
from video_pipeline.hashing import canonical_json
from video_pipeline.money import dollars
from video_pipeline.queue.records import Attempt
from video_pipeline.reports.lineage import Lineage
from video_pipeline.words import counted

KEYS_SHOWN = 10


def print_job(job: Lineage, history: list[dict[str, Any]]) -> None:
    request, product = job.request, job.imports[-1].snapshot
    say(job.key, "bold")
    print_facts(
        [
            ("State", plain(job.state, STATE_STYLES.get(job.state, ""))),
            ("Why", job.note and ": ".join(filter(None, (job.error_class, job.note)))),
            *(("Blocked", f"as {block.name}, by {block.actor}: {block.reason}") for block in job.blocks),
            ("Video", "pruned; it is rendered again, for free, once it is wanted" if job.is_pruned else job.uri),
            ("SHA-256", job.sha256),
            ("Product", f"{job.product_id}: {product['name']}, in {job.catalog}"),
            ("Template", f"{job.template} {job.template_version}, {job.variant}, {job.locale}, {job.aspect_ratio}"),
            ("Cut", "for the shop's own pages, without prices" if job.cut == "page" else None),
            *(("Product page", str(delivery)) for delivery in job.deliveries),
            ("Snapshot", job.imports[-1].snapshot_hash),
            ("Captions", " | ".join(words_of(job.captions)) or None),
            *(
                (
                    f"Import {o.import_id}",
                    f"row {o.row} of {o.source}, {plain(o.imported_at)} UTC"
                    + (", prepared ahead" if o.is_prepared else ""),
                )
                for o in job.imports
            ),
            (
                "Request",
                f"{request['provider']} {request['model']}, {request['seconds']} s, take {job.take}",
            ),
            ("Fallback", job.fallback_request and "{provider} {model}".format_map(job.fallback_request)),
            ("Request hash", job.request_hash),
            ("Prompt", request["prompt"]),
            ("Clip", job.clip_uri if job.clip_uri != job.uri else None),
            ("Likeness", _likeness(job)),
            ("Reviewed by", job.reviewed_by),
            ("Cost", dollars(job.usd)),
            *(
                (f"Attempt {number}" + (f", take {take}" if job.take > 1 else ""), _describe(attempt))
                for number, take, attempt in job.numbered_attempts()
            ),
        ]
    )
    if history:
        say()
        print_table(("UTC", "To", "By", "Note"), ((e["at"], e["to_state"], e["actor"], e["note"]) for e in history))
    if job.next_step:
        say(f"\n{job.next_step}", "yellow")


def print_jobs(jobs: list[Lineage]) -> None:
    for job in sorted(jobs, key=lambda job: job.state == "superseded"):
        say(
            f"{job.key}  {job.state}  {job.request['provider']}  {job.error_class or ''}".strip(),
            STATE_STYLES.get(job.state, ""),
        )
        where = "pruned" if job.is_pruned else job.uri or ""
        say(f"  import {job.imports[0].import_id}, row {job.imports[0].row}  {where}".rstrip(), "dim")
    say(f"\n{counted(len(jobs), 'job')}. `video-pipeline show KEY` explains one.")


def print_import(record: dict[str, Any]) -> None:
    counts = record["summary"]
    kind = (
        f", prepared as of {plain(record['priced_at'])} UTC"
        if record["priced_at"]
        else ", a trial" * record["is_trial"]
    )
    say(f"Import {record['id']} of {record['catalog']}{kind}", "bold")
    print_facts(
        [
            ("Status", record["status"]),
            ("When", f"{plain(record['imported_at'])} UTC, by {record['actor']}"),
            ("Source", record["source"]),
            ("Stored at", "pruned" if record["is_pruned"] else record["source_uri"]),
            ("Report", record["report_uri"]),
            ("Corrects", record["corrects_import_id"] and f"import {record['corrects_import_id']}"),
            ("Corrected by", record["corrected_by"] and f"import {record['corrected_by']}"),
            ("Stopped by", "\n".join(record["stopped_by"])),
            *(
                (f"{kind.title()} ({counts[count]:,})", "\n".join(record[kind]))
                for kind, count in (("created", "jobs_new"), ("reused", "jobs_reused"), ("replaced", "jobs_replaced"))
            ),
        ]
    )
    if any(len(record[kind]) == KEYS_SHOWN for kind in ("created", "reused", "replaced")):
        say("\n--json lists every key.", "dim")


def _likeness(job: Lineage) -> str | None:
    if job.likeness_score is None:
        return None
    finding = "doubtful" if job.likeness_doubt else "passed"
    return f"{finding}: {job.likeness_score:.2f} by {job.likeness_version}, worst at {job.worst_frame_seconds:.1f} s"


def _describe(attempt: Attempt) -> str:
    cost = (
        f"billed {dollars(attempt.billed_usd)}"
        if attempt.billed_usd is not None
        else f"estimate {dollars(attempt.estimate_usd)}"
    )
    evidence = (
        attempt.remote_id and f"remote id {attempt.remote_id}",
        attempt.request_id and f"request id {attempt.request_id}",
        attempt.http_status and f"HTTP {attempt.http_status}",
        attempt.polls and counted(attempt.polls["count"], "poll"),
        cost if attempt.charge.clips else "not charged",
    )
    lines = (
        f"{attempt.outcome}, sent {plain(attempt.started_at)} UTC to {attempt.account}, {attempt.model}",
        ", ".join(map(str, filter(None, evidence))),
        attempt.parameters and canonical_json(attempt.parameters),
        not attempt.remote_id and attempt.marker and f"marker {attempt.marker}",
        attempt.detail and ": ".join(filter(None, (attempt.error_class, attempt.detail))),
    )
    return "\n".join(map(str, filter(None, lines)))
