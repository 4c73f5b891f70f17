"""The record of each import: its file, its plan and its report."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.findings import Action, Finding
from video_pipeline.imports.draft import Draft
from video_pipeline.imports.report import Counts, ImportReport
from video_pipeline.masking import masked_detail
from video_pipeline.plan.loading import stored_form
from video_pipeline.plan.model import Plan
from video_pipeline.queue.catalogs import IS_CURRENT, ImportRow

_RETIRED = "retired"


def import_record(draft: Draft, report: ImportReport) -> dict[str, Any]:
    file = draft.catalog
    totals = asdict(report.counts) | {"estimate_usd": None if report.estimate_usd is None else str(report.estimate_usd)}
    return {
        "catalog": draft.plan.catalog,
        "is_trial": draft.is_trial,
        "status": report.status,
        "read_at": draft.read_at,
        "priced_at": draft.priced_at,
        "source": draft.source.name,
        "source_sha256": draft.source_sha256,
        "plan_file": str(draft.plan.origin.file.absolute()),
        "plan": stored_form(draft.plan),
        "accounts": draft.compiled.accounts,
        "fallbacks": {
            name: [each.model_dump(mode="json") for each in own] for name, own in draft.compiled.fallbacks.items()
        },
        "fingerprint": draft.fingerprint,
        "prices_until": draft.prices_until,
        "corrects_import_id": report.corrects_import_id,
        "summary": {
            "encoding": file.encoding,
            "platform": file.platform,
            "rows": file.rows,
            "keeps_existing": draft.keeps_existing,
            **totals,
        },
    }


def retirement_record(last: ImportRow, now: datetime) -> dict[str, Any]:
    """An import that wants nothing. It keeps the last one's plan, which says where the feeds are."""
    kept = ("catalog", "status", "source", "source_sha256", "plan_file", "plan", "accounts", "fallbacks")
    own = {"is_trial": False, "read_at": now, "fingerprint": _RETIRED, "summary": asdict(Counts())}
    return {name: getattr(last, name) for name in kept} | own


def finding_to_store(finding: Finding) -> dict[str, str]:
    """As `import_product` keeps it: without its row, which may move while the product stays the same."""
    return {
        "field": finding.field,
        "value": masked_detail(finding.value),
        "reason": finding.reason,
        "action": finding.action,
    }


def finding_from(stored: dict[str, str], row: int, product_id: str) -> Finding:
    return Finding(row, stored["field"], stored["value"], stored["reason"], Action(stored["action"]), product_id)


def other_catalogs_of(tx: Transaction, plan: Plan) -> list[str]:
    """Current catalogs that were imported from this plan's file under another name."""
    imports = tables.catalog_import.c
    from_file = select(imports.catalog).where(IS_CURRENT, imports.plan_file == str(plan.origin.file.absolute()))
    return sorted(set(tx.scalars(from_file.where(imports.fingerprint != _RETIRED))) - {plan.catalog})
