import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp

import pytest
from dagster._core.storage.defs_state.base import set_defs_state_storage

from video_pipeline.ads.text import fallback
from video_pipeline_tests.simulator import simulate
from video_pipeline_tests.support.interleaving import run_machine
from video_pipeline_tests.support.postgres import Postgres
from video_pipeline_tests.support.quick_ads import drawing_no_ads
from video_pipeline_tests.support.s3 import S3Server
from video_pipeline_tests.support.shop import Shop
from video_pipeline_tests.support.world import World

# No test may reach a real account, or find a developer's own state.
for name in [
    name
    for name in os.environ
    if name.startswith(("VIDEO_PIPELINE_", "DAGSTER_", "AWS_", "SHOPIFY_ACCESS", "SHOPIFY_CLIENT"))
]:
    del os.environ[name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    DAGSTER_DISABLE_TELEMETRY="true",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("postgres_in_e2e") and item.callspec.params["database_url"] == "postgres":
            item.add_marker("e2e")


@pytest.fixture(autouse=True)
def no_dagster_instance_left_behind():
    """Dagster can go on pointing to a closed instance, and would then load no definitions in a later test."""
    with set_defs_state_storage(None):
        yield


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def s3_server():
    with S3Server() as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    for name, value in s3_server.env.items():
        monkeypatch.setenv(name, value)
    return s3_server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None


@pytest.fixture
def shop(tmp_path, database_url):
    """On each database in turn."""
    shop = Shop(tmp_path, database_url)
    yield shop
    shop.close()


@pytest.fixture
def sqlite_shop(tmp_path):
    """For what does not depend on the database."""
    shop = Shop(tmp_path)
    yield shop
    shop.close()


@pytest.fixture
def quick_ads():
    with drawing_no_ads():
        yield


@pytest.fixture
def system_fonts(tmp_path, monkeypatch):
    """An empty folder in place of this machine's fonts."""
    (folder := tmp_path / "system").mkdir()
    monkeypatch.setattr(fallback, "_FOLDERS", [str(folder)])
    caches = fallback.system_font_for, fallback._system_fonts
    for cache in caches:
        cache.cache_clear()
    yield folder
    for cache in caches:
        cache.cache_clear()


@pytest.fixture
def start_simulator(monkeypatch):
    """Starts a provider's simulator by name, and puts its key in this process's environment."""
    with ExitStack() as stack:

        def start(name):
            simulator = stack.enter_context(simulate(name))
            for variable, value in simulator.env.items():
                monkeypatch.setenv(variable, value)
                if variable == "PYTHONPATH":
                    for path in value.split(os.pathsep):
                        monkeypatch.syspath_prepend(path)
            return simulator

        yield start


@pytest.fixture
def atlas(start_simulator):
    return start_simulator("atlas")


@pytest.fixture
def world(shop):
    with World(shop) as world:
        yield world


@pytest.fixture
def sqlite_world(sqlite_shop):
    with World(sqlite_shop) as world:
        yield world


@pytest.fixture(params=[pytest.param(1, id="brief"), pytest.param(4, id="long", marks=pytest.mark.e2e)])
def play(tmp_path, database_url, request):
    """Plays a state machine's interleavings, each on a new ledger; a third as many on Postgres."""

    def play_machine(machine, examples):
        def new_machine():
            url = database_url and request.getfixturevalue("postgres").new_database()
            return machine(Path(mkdtemp(dir=tmp_path)), url)

        run_machine(new_machine, request.param * examples // (3 if database_url else 1))

    return play_machine
