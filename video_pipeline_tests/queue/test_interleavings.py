"""The promises hold however workers, crashes, freezes, imports and people interleave."""

from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from unittest import mock

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule

from video_pipeline.db.database import Database, DatabaseUnavailable
from video_pipeline.operations import pausing
from video_pipeline.providers.contract import ErrorClass, ProviderError, Refused
from video_pipeline.queue.records import Attempt, Charge
from video_pipeline.queue.states import CLIP_MOVES
from video_pipeline_tests.support.interleaving import Workers, a_worker
from video_pipeline_tests.support.memory_provider import FAILED_FREE, LOST_REPLY, LOST_REQUEST, PROVIDERS
from video_pipeline_tests.support.world import LEASE_SECONDS, SETTLE_SECONDS

MAX_IN_FLIGHT = 2
a_mishap = st.sampled_from(
    [
        None,
        LOST_REPLY,
        LOST_REQUEST,
        FAILED_FREE,
        Refused(ErrorClass.RATE_LIMITED, "HTTP 429", retry_after=1),
        Refused(ErrorClass.INVALID_REQUEST, "HTTP 400"),
    ]
)


class Interleavings(Workers):
    @initialize(
        provider=st.sampled_from([provider.name for provider in PROVIDERS if provider.name != "spare"]),
        on_unknown=st.sampled_from(["hold", "resubmit"]),
        budget=st.sampled_from([100, 3]),
        mishaps=st.lists(a_mishap, max_size=8),
    )
    def open(self, provider, on_unknown, budget, mishaps):
        self.provider, self.budget = provider, budget
        self.world.open(provider, 5, {"clips_per_day": budget}, max_in_flight=MAX_IN_FLIGHT, on_unknown=on_unknown)
        self.account.mishaps.extend(mishaps)
        self.workers = [self.world.worker() for _ in range(3)]

    @rule(n=a_worker, committed=st.booleans())
    def lose_the_database(self, n, committed):
        write = Database.write

        @contextmanager
        def failing(*arguments):
            with write(*arguments) as tx:
                yield tx
                if not committed:
                    raise DatabaseUnavailable("before the commit")
            raise DatabaseUnavailable("the commit's reply was lost")

        with mock.patch.object(Database, "write", failing), suppress(DatabaseUnavailable):
            self.workers[n].take_turn()

    @rule(n=a_worker, turns=st.integers(2, 4), then_run=st.booleans())
    def freeze_while_another_takes_over(self, n, turns, then_run):
        self.work(n, turns, then_run, hearing=True)
        for seconds in (LEASE_SECONDS, SETTLE_SECONDS):
            self.world.clock.sleep(seconds)
            self.work(n - 1, 2, then_run=True, hearing=True)
        self.workers[n].pools.run_all()

    @rule(call=st.sampled_from([None, "prepare", "poll", "download", "list_jobs"]))
    def break_one_call(self, call):
        self.account.errors = {call: ProviderError(ErrorClass.OUTPUT_EXPIRED, "it fails")}

    @rule(numbers=st.sets(st.integers(1, 6), min_size=1))
    def import_products(self, numbers):
        self.shop.products = [self.shop.product(number) for number in sorted(numbers)]
        self.shop.plan["holds"] = {"vanished_percent": 100}
        self.shop.import_()

    @rule(paused=st.booleans())
    def pause_or_resume(self, paused):
        with self.shop.turn() as queue:
            pausing.pause(queue, None, None, "a whim") if paused else pausing.resume(queue, None, None)

    @rule(careless=st.booleans())
    def see_to_parked_jobs(self, careless):
        """A careful person looks in the provider's console, and a careless one accepts the cost."""
        for job in self.shop.jobs():
            if (job.state, job.error_class) == ("needs_attention", ErrorClass.UNKNOWN_SUBMIT):
                found = [remote.id for remote in self.account.jobs if remote.key == job.attempts[-1].idempotency_key]
                resolution = "resend" if careless else "adopt" if found else "not_sent"
                self.world.resolve(resolution, *found, key=job.key)
        self.world.retry()

    @rule()
    def everything_can_still_be_finished(self):
        self.account.errors.clear()
        self.account.mishaps.clear()
        self.pause_or_resume(paused=False)
        self.world.work()
        self.see_to_parked_jobs(careless=False)

        states = self.world.work()

        assert set(states) <= {"complete", *["ready"] * (self.shop.status().clips_charged == self.budget)}
        assert not [attempt for attempt in self._attempts() if attempt.outcome == "sending"]

    @invariant()
    def every_bill_is_charged_to_an_attempt_within_the_budget(self):
        charged = {attempt.idempotency_key for attempt in self._attempts() if attempt.charge.clips}
        assert Counter(job.key for job in self.account.billed) <= Counter(charged)
        assert len(self.account.billed) <= self.budget

    @invariant()
    def nothing_is_bought_twice_unless_the_cost_was_accepted(self):
        given_up = {a.idempotency_key for a in self._attempts() if a.outcome in ("abandoned", "duplicate")}
        accepted = [
            e for e in self.shop.rows("history") if "resubmit" in (e.note or "") or "the cost" in (e.note or "")
        ]
        prompts = [job.prompt for job in self.account.billed if job.key not in given_up]
        assert len(prompts) == len(set(prompts))
        assert len(given_up) <= len(accepted)

    @invariant()
    def spend_is_the_sum_of_the_charges(self):
        def total(charges):
            return [sum(getattr(charge, name) for charge in charges) for name in Charge._fields]

        assert total(self.shop.rows("spend")) == total([attempt.charge for attempt in self._attempts()])

    @invariant()
    def no_submit_is_opened_without_a_slot(self):
        states = {}
        for event in self._moves():
            if (event.from_state, event.to_state) == ("leased", "submitting"):
                assert sum(state in ("submitting", "accepted") for state in states.values()) < MAX_IN_FLIGHT
            states[event.clip_id] = event.to_state

    @invariant()
    def history_is_a_chain_of_legal_moves(self):
        states = defaultdict(lambda: "ready")
        for event in self._moves():
            assert event.from_state == states[event.clip_id]
            assert event.to_state in {event.from_state, *CLIP_MOVES[event.from_state]}
            states[event.clip_id] = event.to_state
        assert all(clip.state == states[clip.id] for clip in self.shop.rows("clip"))

    @invariant()
    def what_is_wanted_is_what_was_imported_last(self):
        assert {job.product_id for job in self.shop.jobs()} == {product["sku"] for product in self.shop.products}

    @invariant()
    def every_clip_is_stored_or_will_be_looked_at(self):
        for clip in self.shop.rows("clip"):
            if clip.state == "complete":
                bought = [job.video for job in self.account.billed if job.prompt == clip.request["prompt"]]
                assert self.shop.pipeline.store.read(clip.object_key) in bought
            else:
                assert clip.due_at or clip.state in ("ready", "needs_attention")

    def _attempts(self):
        return [Attempt(**row._asdict()) for row in self.shop.rows("attempt")]

    def _moves(self):
        return [event for event in self.shop.rows("history") if event.to_state and not event.job_id]


def test_the_promises_hold(play):
    play(Interleavings, examples=12)
