"""Nothing wrong is listed or bought, however prices, imports, restores and decisions interleave with the workers."""

from collections import Counter
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import count
from unittest import mock

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from video_pipeline.delivery import sections
from video_pipeline.delivery.export import export_catalog
from video_pipeline.delivery.withdrawing import withdraw, withdrawing
from video_pipeline.imports import staging
from video_pipeline.imports.compiling import compile_plan
from video_pipeline.imports.draft import read_draft
from video_pipeline.imports.importing import Trial, import_draft
from video_pipeline.imports.product_rows import ProductRows
from video_pipeline.operations import blocking, reviewing
from video_pipeline.operations.confirming import confirm
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.plan.loading import load_plan
from video_pipeline_tests.delivery.published import public_files
from video_pipeline_tests.support.interleaving import Workers

PRODUCT_OF = {"A": "A", "B": "B", "C": "C", "D": "D", "MAT-S": "MAT", "MAT-L": "MAT"}
an_item = st.sampled_from(sorted(PRODUCT_OF))
an_edit = st.tuples(an_item, st.integers(10, 12), st.booleans())
"""An item, its new price, and whether it is on sale."""


class Killed(Exception):
    pass


@dataclass
class Truth:
    """What the ledger has been told. Each reading maps an item to its price and the end of its sale."""

    in_force: dict
    latest: dict
    read_at: object = None
    blocked: set = field(default_factory=set)
    rejected: set = field(default_factory=set)
    """The checksums of clips."""


class Publishing(Workers):
    @initialize()
    def open(self):
        self.world.open_shop(1, captions={"footer": "{{ product.price }}"})
        self.cleanup.enter_context(mock.patch.object(staging, "_ROWS_PER_TURN", 3))
        self.items = dict.fromkeys(PRODUCT_OF, (10, None))
        self.truth, self.slow_import, self.backup = Truth({}, {}), None, None
        self.takes_asked, self.beyond_recovery = Counter(), set()
        self.finish_import(*self.read())
        self.workers = [self.world.worker() for _ in range(3)]
        self.finish_and_export()

    def read(self, items=None):
        items = dict(items or self.items)
        self.world.clock.sleep(1)
        self.shop.products = [self.row(item, *items[item]) for item in items]
        return read_draft(self.shop.pipeline, compile_plan(load_plan(self.shop.save())), None, keep=True), items

    @staticmethod
    def row(item, price, sale_ends):
        sale = {"sale_price": price - 5, "sale_period": f"2020-01-01/{sale_ends:%Y-%m-%dT%H:%MZ}"} if sale_ends else {}
        group = {"item_group_id": "MAT" if "-" in item else ""}
        return {"sku": item, "name": PRODUCT_OF[item], "price": price, "image_url": "0.png"} | group | sale

    def edit(self, item, price, on_sale):
        ends = self.world.clock.time.replace(minute=0, second=0) + timedelta(hours=3)
        self.items[item] = (price, ends if on_sale else None)

    def finish_import(self, draft, items):
        with withdrawing(self.shop.pipeline):
            report = import_draft(self.shop.pipeline, draft, "a test")
        is_later = not self.truth.read_at or draft.read_at > self.truth.read_at
        assert (report.status in ("accepted", "held")) == is_later, report.findings
        if is_later:
            self.truth.latest, self.truth.read_at = items, draft.read_at
        if report.status == "accepted":
            self.truth.in_force = items
            jobs = [job for job in self.shop.jobs() if not job.imports[-1].is_prepared]
            assert report.counts.jobs_new + report.counts.jobs_reused == len(jobs)
            assert report.counts.clips == len({job.clip_id for job in jobs})

    @rule(edit=an_edit)
    def change_a_price(self, edit):
        self.edit(*edit)
        self.finish_import(*self.read())

    @rule(edit=an_edit)
    def import_a_file_that_lacks_most_products(self, edit):
        self.edit(*edit)
        kept = {item: price for item, price in self.items.items() if PRODUCT_OF[item] == PRODUCT_OF[edit[0]]}
        self.finish_import(*self.read(kept))

    @rule()
    def confirm_a_hold(self):
        confirm(self.shop.pipeline, "a test", "shop")
        self.truth.in_force = self.truth.latest

    @rule(edit=an_edit)
    def start_or_finish_a_slow_import(self, edit):
        if self.slow_import:
            self.slow_import = self.finish_import(*self.slow_import)
        else:
            self.edit(*edit)
            self.slow_import = self.read()

    @rule(batches=st.integers(0, 2))
    def kill_an_import(self, batches):
        write, written = ProductRows.write, count()

        def write_or_die(*arguments):
            if next(written) == batches:
                raise Killed
            write(*arguments)

        draft, _ = self.read({item: (price + 50, None) for item, (price, _) in self.items.items()})
        with mock.patch.object(ProductRows, "write", write_or_die), suppress(Killed):
            import_draft(self.shop.pipeline, draft, "a test")
            raise AssertionError("it was not killed")

    @rule(item=an_item)
    def try_another_template(self, item):
        listed = self.shop.manifest()
        self.shop.products = [self.row(item, 99, None)]
        with mock.patch.dict(self.shop.template, review="manual", version="trial"), withdrawing(self.shop.pipeline):
            self.shop.import_(trial=Trial(limit=1))
        assert self.shop.manifest() == listed

    @rule()
    def let_sales_end(self):
        self.world.clock.sleep(4 * 3600)
        withdraw(self.shop.pipeline)

    @rule(item=an_item, new_take=st.booleans())
    def reject(self, item, new_take):
        for job in self.shop.jobs():
            if job.product_id == PRODUCT_OF[item] and job.state == "complete":
                self.truth.rejected.add(self.footage_of(job.key))
                self.takes_asked[job.request["prompt"]] += new_take
                with self.shop.turn() as queue:
                    reviewing.reject(queue, JobFilter([job.key]), "off brand", new_take=new_take)
                return

    @rule(item=an_item)
    def block_or_unblock(self, item):
        with self.shop.turn() as queue:
            if PRODUCT_OF[item] in self.truth.blocked:
                blocking.unblock(queue, [item])
            else:
                blocking.block(queue, [item], "legal")
        self.truth.blocked ^= {PRODUCT_OF[item]}

    @rule()
    def finish_and_export(self):
        self.world.work()
        quick = export_catalog(self.shop.pipeline, "shop", only_changes=True), public_files(self.shop)
        whole = export_catalog(self.shop.pipeline, "shop"), public_files(self.shop)
        assert (replace(quick[0], copied=0, removed=0), quick[1]) == whole

    @rule()
    def back_up(self):
        self.backup = self.shop.back_up(), deepcopy(self.truth)

    @precondition(lambda self: self.backup)
    @rule()
    def restore(self):
        store = self.shop.pipeline.store
        stored = set(map(store.read, store.keys("clips")))
        # Of a clip that was neither stored nor in the backup, no trace is left.
        self.beyond_recovery |= {job.id for job in self.account.billed if job.video not in stored}
        self.shop.restore(self.backup[0])
        self.truth, self.slow_import = deepcopy(self.backup[1]), None
        self.workers = [self.world.worker() for _ in range(3)]
        withdraw(self.shop.pipeline)

    def footage_of(self, key):
        [clip_id] = [job.clip_id for job in self.shop.rows("video_job") if job.key == key]
        return next(clip.sha256 for clip in self.shop.rows("clip") if clip.id == clip_id)

    def price_of(self, item):
        price, sale_ends = self.truth.latest.get(item) or self.truth.in_force[item]
        return price - 5 if sale_ends and sale_ends > self.world.clock.time else price

    @invariant()
    def every_listed_price_is_its_items_or_reads_from_the_lowest(self):
        footers = {job.key: job.captions["scenes"][0]["footer"] for job in self.shop.rows("video_job")}
        for row in self.shop.manifest():
            prices = {self.price_of(item) for item in row["item_ids"].split(",")}
            true_text = f"{'from ' * (len(prices) > 1)}€{min(prices)}.00"
            assert (row["shown_price"], footers[row["job_key"]]) == (true_text, true_text)

    @invariant()
    def nothing_taken_down_is_listed_or_left_in_public(self):
        manifest = self.shop.manifest()
        for row in manifest:
            assert row["product_id"] in {PRODUCT_OF[item] for item in self.truth.in_force} - self.truth.blocked
            assert self.footage_of(row["job_key"]) not in self.truth.rejected
        public = set(self.shop.pipeline.store.keys("public/shop/videos"))
        assert public == {f"public/shop/videos/{row['sha256']}.mp4" for row in manifest}

    @invariant()
    def no_request_and_take_is_bought_twice(self):
        bought = Counter(job.prompt for job in self.account.billed if job.id not in self.beyond_recovery)
        assert all(times <= 1 + self.takes_asked[prompt] for prompt, times in bought.items())

    @invariant()
    def the_jobs_are_those_of_the_import_in_force(self):
        jobs = [job for job in self.shop.jobs() if job.template_version != "trial" and not job.imports[-1].is_prepared]
        assert sorted(job.product_id for job in jobs) == sorted({PRODUCT_OF[item] for item in self.truth.in_force})
        assert all(job.state == "blocked" for job in jobs if job.product_id in self.truth.blocked)


def test_nothing_wrong_is_listed_or_bought(play, monkeypatch):
    monkeypatch.setattr(sections, "_PRODUCTS_PER_SECTION", 2)
    play(Publishing, examples=7)
