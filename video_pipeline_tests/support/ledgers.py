"""A new ledger without Alembic, which would take a quarter of most tests' time. A test proves the schemas equal."""

from uuid import uuid4

from sqlalchemy import text

from video_pipeline.db import schema, tables

_upgrade = schema.upgrade


def upgrade_quickly(database):
    if schema.revision_of(database):
        return _upgrade(database)
    database.prepare_file()
    with database.write() as tx:
        if not schema.revision_in(tx):
            tables.metadata.create_all(tx.connection, checkfirst=False)
            tx.execute(tables.ledger.insert().values(id=uuid4().hex, paired=False))
            tx.execute(text(f"CREATE TABLE {schema.VERSION_TABLE} AS SELECT '{schema.HEAD}' AS version_num"))
    return None
