"""The real worker and queue with no threads and no waiting: the test runs each step, and moves the clock."""

from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from importlib.metadata import EntryPoint
from unittest import mock

from video_pipeline.clock import Clock
from video_pipeline.delivery.export import export_catalog
from video_pipeline.operations import resolving, retrying
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.providers import registry
from video_pipeline.worker.loop import Worker
from video_pipeline.worker.milestones import Milestone
from video_pipeline.worker.pools import Pools
from video_pipeline_tests.support.memory_provider import PROVIDERS, SPARE_PRICE, Account, Forgetful, Spare
from video_pipeline_tests.support.shop import Shop

LEASE_SECONDS = 30
SETTLE_SECONDS = 10
_HUNG_AFTER_SECONDS = 900


class SettableClock(Clock):
    def __init__(self):
        self.time = datetime(2030, 1, 1, 1, tzinfo=UTC)

    def now(self, database_time):
        return self.time

    def seconds(self):
        return self.time.timestamp()

    def sleep(self, seconds):
        self.time += timedelta(seconds=seconds)


class HandPools(Pools):
    def __init__(self, clock):
        super().__init__(clock)
        self._waited = 0
        self.unrun, self.unreported = [], []

    def start(self, step):
        self.running.add(step)
        self.unrun.append(step)

    def give_up(self, steps):
        return self._hand_back(list(steps))

    def take_unstarted(self):
        steps, self.unrun = self.unrun, []
        return self._hand_back(steps)

    def run(self, step):
        self.unrun.remove(step)
        step.run()
        self.unreported.append(step)

    def report(self):
        steps, self.unreported = self.unreported, []
        return self._hand_back(steps)

    def run_all(self):
        while self.unrun:
            self.run(self.unrun[0])

    def wait(self, seconds):
        self.run_all()
        if not self.unreported:
            self._waited += 1
            self._clock.sleep(1)
            assert self._waited < _HUNG_AFTER_SECONDS, "the worker hangs"
        return self.report()


class HandWorker(Worker):
    """To crash or freeze it, stop calling it."""

    def __init__(self, pipeline, clock):
        super().__init__(pipeline)
        self._pools = self.pools = HandPools(clock)

    def take_turn(self, *, hearing=True):
        """Unless `hearing`, the steps that have run seem to be still at it."""
        if hearing:
            self._finished += self.pools.report()
        self._take_turn(None)

    def work_up_to(self, kind):
        """Returns with a step of this kind started, but not yet run."""
        for _ in range(100):
            self.take_turn()
            if any(isinstance(step, kind) for step in self.pools.unrun):
                return self
            self._finished += self.pools.wait(0)
        raise AssertionError(f"no {kind.__name__} was started")

    def work_through(self, kind):
        """Returns with a step of this kind run, but not yet recorded."""
        self.work_up_to(kind).pools.run_all()
        return self


class World:
    def __init__(self, shop):
        self.shop, self.clock = shop, SettableClock()
        self.add(shop)
        self.account, self.spare = Account(self.clock), Account(self.clock, SPARE_PRICE, "spare")

    def add(self, shop):
        """Another catalog in the same folder joins with this."""
        shop.close()
        shop.clock = self.clock
        return shop

    def __enter__(self):
        entries = {each.name: EntryPoint(each.name, f"{each.__module__}:{each.__name__}", "") for each in PROVIDERS}
        self._patches = ExitStack()
        for patch in (
            mock.patch.object(registry, "_installed", return_value=entries),
            mock.patch.object(Forgetful, "account", self.account, create=True),
            mock.patch.object(Spare, "account", self.spare, create=True),
        ):
            self._patches.enter_context(patch)
        return self

    def __exit__(self, *_):
        self._patches.close()

    def open(self, provider, products=1, budget=None, **options):
        self.shop.stock(products).template["provider"] = provider
        self.shop.plan["providers"] = {provider: {"poll_seconds": 1, "settle_seconds": SETTLE_SECONDS, **options}}
        self.shop.plan["budget"] = budget or {"clips_per_day": 1000}
        self.shop.import_()

    def open_shop(self, products=4, catalog=None, **template):
        """A shop that publishes paid clips, with a picture for each product. Nothing is imported yet."""
        shop = self.shop
        if catalog:
            shop = self.add(Shop(shop.folder, shop.env.get("VIDEO_PIPELINE_DATABASE_URL"), catalog))
            self._patches.callback(shop.close)
        shop.stock(products).template.update(provider="lister", **template)
        for number, product in enumerate(shop.products):
            product["image_url"] = f"{number}.png"
            shop.draw(product["image_url"], (5 * number, 90, 200 - 4 * number))
        shop.plan["providers"] = {"lister": {"poll_seconds": 1, "settle_seconds": SETTLE_SECONDS}}
        shop.plan["budget"] = {"clips_per_day": 1000}
        shop.plan["destinations"] = {"base_url": "https://videos.example.com", "feeds": ["meta"]}
        return shop

    def publish(self, shop=None):
        """Imports, works and exports. Returns what is listed."""
        shop = shop or self.shop
        shop.import_()
        self.work()
        export_catalog(shop.pipeline, shop.plan["catalog"])
        return shop.listed()

    def worker(self):
        return HandWorker(self.shop.pipeline, self.clock)

    def work(self):
        """As `work --until-idle` does. Returns the jobs' states."""
        self.worker().run(Milestone.IDLE)
        return self.shop.states()

    def retry(self):
        with self.shop.turn() as queue:
            return retrying.retry(queue, JobFilter())

    def resolve(self, resolution, remote_id=None, key=None):
        keys = [key or self.shop.jobs()[0].key]
        with self.shop.turn() as queue:
            resolving.resolve(queue, JobFilter(keys), resolving.Resolution(resolution), remote_id)

    @property
    def outcomes(self):
        return [attempt.outcome for attempt in self.shop.rows("attempt")]

    @property
    def parked(self):
        return {parked.error_class: parked.jobs for parked in self.shop.status().parked}
