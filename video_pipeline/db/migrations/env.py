"""Alembic's entry point; `video_pipeline.db.schema.upgrade` hands it an open transaction."""

from alembic import context

from video_pipeline.db.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
