"""A `sqlite_shop` whose ledger is a copy of an empty one, which is much quicker than migrating."""

import shutil

import pytest

from video_pipeline.db import schema
from video_pipeline.db.database import Database
from video_pipeline_tests.support.shop import Shop


@pytest.fixture(scope="session")
def empty_ledger(tmp_path_factory):
    file = tmp_path_factory.mktemp("empty") / "ledger.sqlite"
    database = Database(f"sqlite:///{file}")
    schema.upgrade(database)
    database.close()
    return file


@pytest.fixture
def sqlite_shop(tmp_path, empty_ledger):
    (tmp_path / "home").mkdir()
    shutil.copy(empty_ledger, tmp_path / "home")
    shop = Shop(tmp_path)
    yield shop
    shop.close()
