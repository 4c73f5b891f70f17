"""An import's report, as far as the ledger keeps it."""

from dataclasses import fields

from sqlalchemy import select

from video_pipeline.catalog.product import Catalog
from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.findings import Action, Finding
from video_pipeline.imports.report import Counts, ImportReport
from video_pipeline.queue.states import ImportStatus

_finding = tables.finding.c


def stored_report(tx: Transaction, import_id: int) -> ImportReport:
    """With its findings and counts, but without the products."""
    record = tx.execute(select(tables.catalog_import).filter_by(id=import_id)).one()
    summary = record.summary
    findings = tx.execute(select(tables.finding).filter_by(import_id=import_id).order_by(_finding.position))
    return ImportReport(
        catalog=record.catalog,
        source=record.source,
        source_sha256=record.source_sha256,
        file=Catalog([], [], summary.get("encoding"), summary.get("platform"), summary.get("rows", 0)),
        status=ImportStatus(record.status),
        findings=[Finding(f.row, f.field, f.value, f.reason, Action(f.action), f.product_id) for f in findings],
        counts=Counts(**{count.name: summary.get(count.name, 0) for count in fields(Counts)}),
        import_id=import_id,
        corrects_import_id=record.corrects_import_id,
    )
