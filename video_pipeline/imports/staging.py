"""Writes an import in short turns that have no effect, then gives it its role in one."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from sqlalchemy import select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import insert_many
from video_pipeline.db.database import Database
from video_pipeline.errors import PipelineError
from video_pipeline.findings import Finding
from video_pipeline.imports.changes import Changes, ProductChange
from video_pipeline.imports.holds import Rebuying
from video_pipeline.imports.preparations import end_preparation
from video_pipeline.imports.product_rows import ProductRows
from video_pipeline.queue import terms
from video_pipeline.queue.shown_prices import PriceEnds
from video_pipeline.queue.states import Role
from video_pipeline.queue.turn import Queue, in_short_turns, turn

# Larger batches would import a little faster, and keep other writers waiting longer.
_ROWS_PER_TURN = 4000
_imports = tables.catalog_import.c
# With fewer changed products, Postgres's statistics still hold. Its own upkeep uses the same share.
_SHARE_THAT_MISLEADS = 0.1
_FILLED_IN_BULK = (tables.clip, tables.video_job, tables.import_job, tables.import_product, tables.demand)


class StagedImport:
    def __init__(self, database: Database, queue: Queue, record: dict[str, Any]) -> None:
        self._database, self._actor = database, queue.actor
        self._catalog = record["catalog"]
        self._role = Role.PREPARED if record.get("priced_at") else Role.TRIAL if record["is_trial"] else Role.IN_FORCE
        staged = tables.catalog_import.insert().values(
            **record, role=Role.STAGED, imported_at=queue.now, actor=queue.actor
        )
        self.id: int = queue.tx.scalar(staged.returning(_imports.id))

    def add_findings(self, findings: list[Finding]) -> None:
        rows = ({"import_id": self.id, "position": n, **asdict(finding)} for n, finding in enumerate(findings))
        self._insert(tables.finding, rows)

    def add_price_ends(self, ends: PriceEnds) -> None:
        rows = (
            {"import_id": self.id, "product_id": product_id, "locale": locale, "ends_at": ends_at}
            for (product_id, locale), ends_at in ends.items()
        )
        self._insert(tables.price_end, rows)

    def put_in_force(self, changes: Changes, snapshots: Mapping[str, str], rebuying: Rebuying) -> None:
        """For a trial or a preparation, beside the import in force."""
        rows = ProductRows(self.id, self._catalog, changes, snapshots, rebuying, role=self._role)
        batches = list(_batches_of(changes.products))

        def write(queue: Queue, batch: list[ProductChange]) -> None:
            rows.write(self._still_staged(queue), batch)

        in_short_turns(self._database, self._actor, batches[:1], write)
        if len(batches) > 1 and len(changes.products) > _SHARE_THAT_MISLEADS * len(changes.unchanged):
            # Otherwise the later batches are planned as if the tables were still empty, and scan them.
            self._database.analyze(*_FILLED_IN_BULK)
            in_short_turns(self._database, self._actor, batches[1:], write)
            self._database.analyze(*_FILLED_IN_BULK)
        else:
            in_short_turns(self._database, self._actor, batches[1:], write)
        if self._role == Role.PREPARED:
            end_preparation(self._database, self._actor, self._catalog)
        with turn(self._database, self._actor) as queue:
            end_imports(queue, self._catalog, [Role.TRIAL, self._role], self.id)
            self._take_role(queue, self._role)
            rows.release_wanted_clips(queue)
            rows.spread_blocks(queue)
            has_more_terms = terms.apply_some(queue, self.id)
        if has_more_terms:
            apply_pending_terms(self._database, self._actor, self.id)

    def keep_as_record(self) -> None:
        """For one that is held or rejected."""
        with turn(self._database, self._actor) as queue:
            self._take_role(queue, None)

    def _take_role(self, queue: Queue, role: Role | None) -> None:
        self._still_staged(queue).tx.execute(tables.catalog_import.update().filter_by(id=self.id).values(role=role))

    def _insert(self, table: Any, rows: Iterator[dict[str, Any]]) -> None:
        batches = batched(rows, _ROWS_PER_TURN)
        in_short_turns(
            self._database,
            self._actor,
            batches,
            lambda queue, batch: insert_many(self._still_staged(queue).tx, table, batch),
        )

    def _still_staged(self, queue: Queue) -> Queue:
        """A frozen process loses the catalog's lock, and the next import then removes what it had staged."""
        if queue.tx.scalar(select(_imports.role).filter_by(id=self.id)) != Role.STAGED:
            raise PipelineError(f"another import of `{self._catalog}` took over while this one was stalled")
        return queue


def end_imports(queue: Queue, catalog: str, roles: list[Role], by_import_id: int) -> None:
    ending = tables.catalog_import.update().where(_imports.catalog == catalog, _imports.role.in_(roles))
    queue.tx.execute(ending.values(role=None, ended_by_import_id=by_import_id))


def apply_pending_terms(database: Database, actor: str, import_id: int) -> None:
    has_more = True
    while has_more:
        database.let_others_write()
        with turn(database, actor) as queue:
            has_more = terms.apply_some(queue, import_id)


def _batches_of(products: list[ProductChange]) -> Iterator[list[ProductChange]]:
    batch, rows = [], 0
    for product in products:
        batch.append(product)
        rows += 1 + len(product.planned.jobs) + len(product.stored)
        if rows >= _ROWS_PER_TURN:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch
