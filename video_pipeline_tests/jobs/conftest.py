import pytest

from video_pipeline_tests.jobs.world import World


@pytest.fixture
def world(shop):
    with World(shop) as world:
        yield world
