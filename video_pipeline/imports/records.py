"""The immutable record of each import: its file, its plan and its report."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import Row, select

from video_pipeline.db import tables
from video_pipeline.db.bulk import insert_many
from video_pipeline.db.database import Transaction
from video_pipeline.findings import Action, Finding
from video_pipeline.imports.draft import Draft
from video_pipeline.imports.report import REPORT_COLUMNS, ImportReport
from video_pipeline.jobs.states import ImportStatus
from video_pipeline.plan.loading import stored_form

_imports = tables.catalog_import


def current_import(tx: Transaction, name: str) -> Row[Any] | None:
    pointer = select(tables.catalog.c.current_import_id).filter_by(name=name).scalar_subquery()
    row: Row[Any] | None = tx.execute(select(_imports).where(_imports.c.id == pointer)).first()
    return row


def latest_import(tx: Transaction, name: str) -> Row[Any] | None:
    row: Row[Any] | None = tx.execute(select(_imports).filter_by(catalog=name).order_by(_imports.c.id.desc())).first()
    return row


def findings_of(tx: Transaction, import_id: int) -> list[Finding]:
    finding = tables.finding.c
    rows = tx.execute(select(*finding[*REPORT_COLUMNS]).filter_by(import_id=import_id).order_by(finding.position))
    return [Finding(**(row._asdict() | {"action": Action(row.action)})) for row in rows]


def record_import(tx: Transaction, name: str, actor: str, draft: Draft, report: ImportReport) -> int:
    latest = latest_import(tx, name)
    if latest and latest.status != ImportStatus.ACCEPTED:
        report.corrects_import_id = latest.id
    file = draft.catalog
    added = _imports.insert().values(
        catalog=name,
        status=report.status,
        imported_at=tx.now,
        actor=actor,
        source=draft.source.name,
        source_sha256=draft.source_sha256,
        plan_file=str(draft.plan.origin.file.absolute()),
        plan=stored_form(draft.plan),
        fingerprint=draft.fingerprint,
        prices_until=draft.prices_until,
        corrects_import_id=report.corrects_import_id,
        summary={"encoding": file.encoding, "platform": file.platform, "rows": file.rows, **asdict(report.counts)},
    )
    import_id: int = tx.scalar(added.returning(_imports.c.id))
    rows = (
        (import_id, position, *(getattr(finding, column) for column in REPORT_COLUMNS))
        for position, finding in enumerate(report.findings)
    )
    insert_many(tx, tables.finding, ("import_id", "position", *REPORT_COLUMNS), rows)
    return import_id
