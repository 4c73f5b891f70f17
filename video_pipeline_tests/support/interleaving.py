"""The base of the tests that play random interleavings: three workers that stop anywhere."""

from collections import Counter
from contextlib import ExitStack, closing

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from video_pipeline.queue.demand import STATES
from video_pipeline_tests.support.shop import Shop
from video_pipeline_tests.support.world import World

a_worker = st.integers(0, 2)


class Workers(RuleBasedStateMachine):
    def __init__(self, folder, database_url):
        super().__init__()
        self.cleanup = ExitStack()
        self.shop = self.cleanup.enter_context(closing(Shop(folder, database_url)))
        self.world = self.cleanup.enter_context(World(self.shop))
        self.account = self.world.account

    def teardown(self):
        self.cleanup.close()

    @rule(n=a_worker, turns=st.integers(1, 4), then_run=st.booleans(), hearing=st.booleans())
    def work(self, n, turns, then_run, hearing):
        """May leave steps started and not run, or run and not recorded."""
        worker = self.workers[n]
        for _ in range(turns):
            worker.pools.run_all()
            self.world.clock.sleep(1)
            worker.take_turn(hearing=hearing or turns > 1)
        if then_run:
            worker.pools.run_all()

    @rule(n=a_worker, gracefully=st.booleans())
    def replace_a_worker(self, n, gracefully):
        if gracefully:
            self.workers[n].stop()
            self.workers[n].run()
        self.workers[n] = self.world.worker()

    @invariant()
    def the_demand_is_what_the_jobs_wait_for(self):
        states = {clip.id: STATES.get(clip.state) for clip in self.shop.rows("clip")}
        waiting = [job for job in self.shop.rows("video_job") if job.state == "awaiting_clip" and not job.is_blocked]
        expected = [(j.clip_id, j.wanted_from, j.wanted_until, states[j.clip_id]) for j in waiting if states[j.clip_id]]
        found = {(d.clip_id, d.wanted_from, d.wanted_until, d.state): d.jobs for d in self.shop.rows("demand")}
        assert found == Counter(expected)


def run_machine(new_machine, examples):
    run_state_machine_as_test(
        new_machine,
        settings=settings(
            max_examples=examples,
            stateful_step_count=25,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
