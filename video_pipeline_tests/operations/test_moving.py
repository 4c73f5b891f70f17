import signal
from unittest import mock

import pytest

from video_pipeline.db import copying, schema
from video_pipeline.db.database import Database
from video_pipeline.errors import PipelineError
from video_pipeline.operations import blocking
from video_pipeline.operations.moving import move_ledger
from video_pipeline.worker.steps.send import Send
from video_pipeline_tests.faults.launcher import Command, Trap
from video_pipeline_tests.simulator.server import closed_port


def use(shop, url):
    shop.close()
    shop.env["VIDEO_PIPELINE_DATABASE_URL"] = url


def test_the_ledger_moves_whole_and_the_old_one_stops(sqlite_world, postgres):
    world, shop, url = sqlite_world, sqlite_world.open_shop(4), postgres.new_database()
    shop.plan["budget"] = {"clips_per_day": 2}
    world.publish()
    with shop.turn() as queue:
        blocking.block(queue, ["SKU-1"], "recalled")
    settings, worker, before = shop.pipeline.settings, world.worker(), shop.back_up()

    assert move_ledger(settings, "a test", url).rows > 30
    assert move_ledger(settings, "a test", url).rows is None
    with pytest.raises(PipelineError, match="has moved to postgresql"):
        worker.take_turn()
    with pytest.raises(PipelineError, match="a second copy would buy"):
        move_ledger(settings, "a test", postgres.new_database())

    use(shop, url)
    after = shop.back_up()
    assert after["history"][:-1] == before["history"]
    assert all(sorted(map(str, after[name])) == sorted(map(str, before[name])) for name in before if name != "history")
    world.clock.sleep(86400)
    shop.products[1]["price"] = "9.00"
    assert len(world.publish()) == 3 and len(world.account.billed) == 4 and not shop.status().pauses


def test_a_submit_in_flight_is_recorded_first(sqlite_world, postgres):
    world, url = sqlite_world, postgres.new_database()
    world.open("forgetful", 1)
    worker = world.worker().work_through(Send)
    with mock.patch("video_pipeline.clock.time.sleep", lambda seconds: worker.take_turn()):
        move_ledger(world.shop.pipeline.settings, "a test", url)
    use(world.shop, url)

    assert world.work() == {"complete": 1} and len(world.account.billed) == 1


def test_a_copy_that_differs_is_dropped_and_the_old_ledger_goes_on(sqlite_world, postgres):
    world, url = sqlite_world, postgres.new_database()
    world.open("lister", 2)
    insert = copying.insert_many

    def lose_a_job(tx, table, rows, **options):
        insert(tx, table, rows[table.name == "video_job" :], **options)

    with mock.patch.object(copying, "insert_many", lose_a_job), pytest.raises(PipelineError, match="video_job differs"):
        move_ledger(world.shop.pipeline.settings, "a test", url)

    assert world.work() == {"complete": 2}
    assert move_ledger(world.shop.pipeline.settings, "a test", url).rows


def test_bad_targets_are_refused_and_change_nothing(sqlite_world, postgres):
    sqlite_world.open("lister", 1)
    taken = postgres.new_database()
    schema.upgrade(database := Database(taken))
    database.close()
    with closed_port() as nowhere:
        unreachable = nowhere.replace("http://", "postgresql://me:hunter2secret@") + "/ledger"
        for url, message in (
            (taken, "holds a ledger already"),
            ("x.sqlite", "--to must look"),
            (unreachable, "failed"),
        ):
            with pytest.raises(PipelineError, match=message) as refusal:
                move_ledger(sqlite_world.shop.pipeline.settings, "a test", url)
            assert "hunter2secret" not in str(refusal.value)

    assert sqlite_world.work() == {"complete": 1}


@pytest.mark.parametrize(
    "trap",
    [
        Trap("video_pipeline.db.schema.close_ledger", after=True),
        Trap("video_pipeline.db.copying.insert_many", after=True),
        Trap("video_pipeline.operations.moving._copy_or_reopen", after=True),
    ],
    ids=["closing", "copying", "committed"],
)
def test_after_a_kill_the_same_command_finishes_the_move(sqlite_shop, postgres, trap):
    shop, url = sqlite_shop, postgres.new_database()
    shop.import_()
    jobs = shop.rows("video_job")

    assert Command(shop, "db", "copy", "--to", url, trap=trap).wait() == -signal.SIGKILL
    assert "the old one is closed" in shop.cli("db", "copy", "--to", url)
    assert "has moved to" in shop.cli("work", "--until-idle", expect=1)
    use(shop, url)
    assert shop.rows("video_job") == jobs and not shop.status().pauses


def test_a_killed_move_is_finished_with_the_password_left_out_of_the_url(sqlite_shop, postgres):
    shop, url = sqlite_shop, postgres.new_database()
    shop.import_()
    trap = Trap("video_pipeline.db.copying.insert_many", after=True)
    assert Command(shop, "db", "copy", "--to", f"{url}?password=sesame", trap=trap).wait() == -signal.SIGKILL

    assert "the old one is closed" in shop.cli("db", "copy", "--to", url)
