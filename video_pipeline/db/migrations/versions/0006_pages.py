"""The pages find a product by its names, list the new takes, say who decided on copy, and undo decisions."""

import unicodedata
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("import_product", sa.Column("search_text", sa.Text(), nullable=False, server_default=""))
    op.add_column("copy_decision", sa.Column("decided_by", sa.Text()))
    is_new_take = sa.text("take > 1")
    op.create_index("new_take_by_state", "clip", ["state"], sqlite_where=is_new_take, postgresql_where=is_new_take)
    op.create_table(
        "recent_decision",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("job_key", sa.Text(), nullable=False),
        sa.Column("product_name", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("undo", sa.JSON(), nullable=False),
        sa.Column("is_undone", sa.Boolean(), nullable=False),
        sa.UniqueConstraint("id", name="one_recent_decision_per_id"),
    )
    _fill_search_texts()
    _name_who_rejected_copy()
    _count_waiting_jobs()


def _count_waiting_jobs() -> None:
    op.add_column("demand", sa.Column("jobs", sa.Integer(), nullable=False, server_default="0"))
    op.execute(
        """UPDATE demand SET jobs = (
            SELECT count(*) FROM video_job j
            WHERE j.clip_id = demand.clip_id AND j.catalog || '' = demand.catalog
                AND j.wanted_from = demand.wanted_from AND j.wanted_until = demand.wanted_until
                AND j.state = 'awaiting_clip' AND NOT j.is_blocked
        )"""
    )


def _fill_search_texts() -> None:
    snapshots = sa.text(
        """SELECT used.catalog, used.product_id, snapshot.product FROM snapshot JOIN (
            SELECT DISTINCT j.catalog, j.product_id, s.snapshot_hash
            FROM import_job s JOIN video_job j ON j.id = s.job_id WHERE s.until_import_id IS NULL
        ) used ON used.snapshot_hash = snapshot.hash"""
    ).columns(product=sa.JSON())
    names: dict[tuple[str, str], set[str]] = defaultdict(set)
    for catalog, product_id, product in op.get_bind().execute(snapshots):
        names[catalog, product_id].update((product_id, product["name"], *product["item_ids"]))
    rows = [{"catalog": catalog, "id": id_, "text": _folded(each)} for (catalog, id_), each in names.items()]
    if rows:
        fill = "UPDATE import_product SET search_text = :text WHERE catalog = :catalog AND product_id = :id"
        op.get_bind().execute(sa.text(fill), rows)


def _folded(names: set[str]) -> str:
    decomposed = unicodedata.normalize("NFKD", " ".join(sorted(names))).casefold()
    return "".join(each for each in decomposed if each.isprintable() and not unicodedata.combining(each))


def _name_who_rejected_copy() -> None:
    op.execute(
        """UPDATE copy_decision SET decided_by = (
            SELECT h.actor FROM video_job j JOIN history h ON h.clip_id = j.clip_id AND h.job_id = j.id
            WHERE j.product_id = copy_decision.product_id AND h.to_state = 'rejected'
                AND h.note = copy_decision.rejection
            ORDER BY h.id LIMIT 1
        ) WHERE rejection IS NOT NULL"""
    )
