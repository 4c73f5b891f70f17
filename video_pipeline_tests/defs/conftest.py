from functools import cache

import pytest

from video_pipeline.db import database
from video_pipeline_tests.defs.instances import Storages
from video_pipeline_tests.defs.location import Location


@pytest.fixture(scope="session")
def storages(tmp_path_factory):
    return Storages(tmp_path_factory.mktemp("dagster"))


@pytest.fixture(scope="session")
def other_storages(tmp_path_factory):
    return Storages(tmp_path_factory.mktemp("dagster"))


@pytest.fixture(autouse=True)
def one_engine_for_each_ledger(monkeypatch):
    """Every step and every tick opens the ledger, and a new engine would compile each statement again."""
    monkeypatch.setattr(database, "_sqlite_engine", cache(database._sqlite_engine))


@pytest.fixture
def instance(storages):
    return storages.empty_instance()


@pytest.fixture
def other_instance(other_storages):
    return other_storages.empty_instance()


@pytest.fixture
def dagster(sqlite_shop, atlas, instance):
    return Location(sqlite_shop.buy_from(atlas), instance)
