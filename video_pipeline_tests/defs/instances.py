"""Dagster's own SQLite storages, with connections that stay open, and with one file for the events of all runs.

By default, Dagster makes an engine for each query and migrates a file for each run, which takes most of a test's time.
"""

from functools import cached_property

import dagster as dg
from dagster._core.instance import InstanceType
from dagster._core.run_coordinator import DefaultRunCoordinator
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage, SqlEventLogStorageMetadata
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager
from dagster._core.storage.root import LocalArtifactStorage
from dagster._core.storage.runs import RunStorageSqlMetadata, SqliteRunStorage
from sqlalchemy import create_engine


class _Pooled:
    @cached_property
    def engine(self):
        return create_engine(self._conn_string)

    def connect(self):
        return self.engine.begin()

    _connect = connect


class _Runs(_Pooled, SqliteRunStorage):
    pass


class _Events(_Pooled, ConsolidatedSqliteEventLogStorage):
    pass


class Storages:
    def __init__(self, folder):
        self._folder = str(folder)
        self._runs, self._events = _Runs.from_local(self._folder), _Events(self._folder)

    def empty_instance(self, **settings):
        """It takes the place of the one before."""
        for storage, schema in ((self._runs, RunStorageSqlMetadata), (self._events, SqlEventLogStorageMetadata)):
            with storage.connect() as connection:
                for table in reversed(schema.sorted_tables):
                    if table.name != "secondary_indexes":
                        connection.execute(table.delete())
            # A storage belongs to one instance.
            storage._instance_weakref = None
        return dg.DagsterInstance(
            InstanceType.EPHEMERAL,
            LocalArtifactStorage(self._folder),
            self._runs,
            self._events,
            run_coordinator=DefaultRunCoordinator(),
            compute_log_manager=NoOpComputeLogManager(),
            run_launcher=dg.DefaultRunLauncher(),
            settings=settings,
        )
