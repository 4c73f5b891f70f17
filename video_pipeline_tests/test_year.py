"""A seeded year of a shop on the settable clock, with all that a year brings. `make test` plays a short one."""

import random
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from unittest import mock

import pytest

from video_pipeline.delivery.export import export_catalog
from video_pipeline.delivery.withdrawing import withdrawing
from video_pipeline.imports import staging
from video_pipeline.imports.importing import Preparation, cancel_preparation
from video_pipeline.operations import blocking
from video_pipeline.operations.budgeting import set_monthly_cap
from video_pipeline.operations.confirming import confirm
from video_pipeline.operations.moving import move_ledger
from video_pipeline.operations.pruning import prune
from video_pipeline.operations.repairing import verify_objects
from video_pipeline.providers.contract import ErrorClass
from video_pipeline_tests.support.memory_provider import LOST_REPLY, LOST_REQUEST
from video_pipeline_tests.support.world import LEASE_SECONDS

ACTOR = "the year"
USD_PER_DAY = Decimal("1.50")


class Year:
    def __init__(self, world, postgres, products, usd_per_month):
        self.world, self.postgres, self.chance = world, postgres, random.Random(products)
        self.shop = shop = world.open_shop(0, captions={"footer": "{{ product.price }}"})
        self.usd_per_month, self.blocked, self.next_number = usd_per_month, set(), 1
        shop.template["fallback"] = [{"provider": "spare", "model": "other", "after_minutes": 30}]
        shop.plan["providers"]["spare"] = shop.plan["providers"]["lister"]
        shop.plan |= {"budget": {"usd_per_day": float(USD_PER_DAY)}, "holds": {"replaced_clips": 2}, "priority": "sold"}
        for _ in range(products):
            self.add_product()
        with shop.turn() as queue:
            set_monthly_cap(queue, usd_per_month)

    def add_product(self):
        number, self.next_number = self.next_number, self.next_number + 1
        self.shop.draw(f"{number}.png", (number * 37 % 200, number * 91 % 200, number * 53 % 200))
        sale = {"sale_price": "", "sale_price_effective_date": ""}
        self.shop.products.append(self.shop.product(number) | sale | {"image_url": f"{number}.png", "sold": number})

    def play(self, days):
        events = {
            0.15: lambda: self.outage(ErrorClass.OUTAGE),
            0.25: self.block,
            0.35: self.change_the_prompt,
            0.45: self.move_to_postgres,
            0.55: lambda: self.outage(ErrorClass.NO_CREDIT),
            0.60: self.prepare_new_prices,
            0.65: self.unblock,
            0.70: self.retire_the_model,
            0.80: self.block,
            0.85: lambda: cancel_preparation(self.shop.pipeline, ACTOR, "shop"),
        }
        by_day, start = {round(share * days): event for share, event in events.items()}, self.world.clock.time
        for day in range(days):
            self.world.clock.time = start + timedelta(days=day)
            self.change_the_catalog()
            self.import_()
            self.check()
            if day in by_day:
                by_day[day]()
            self.work()
            if day % 7 == 6 or day == days - 1:
                prune(self.shop.pipeline, ACTOR, keep_days=3)
            self.check()

    def change_the_catalog(self):
        products, chance, now = self.shop.products, self.chance, self.world.clock.time
        for product in products:
            product["sold"] = chance.randrange(100)
            if chance.random() < 0.03:
                product["price"] = f"{chance.randrange(20, 90)}.00"
            if chance.random() < 0.02:
                starts = now.replace(hour=0) + timedelta(days=chance.randrange(1, 6))
                dates = f"{starts.isoformat()}/{(starts + timedelta(days=chance.randrange(2, 9))).isoformat()}"
                product |= {"sale_price": "0.99", "sale_price_effective_date": dates}
        if chance.random() < 0.3:
            products.remove(chance.choice(products))
            self.add_product()

    def import_(self, **options):
        if self.chance.random() < 0.1:
            with mock.patch.object(staging, "end_imports", side_effect=KeyboardInterrupt), suppress(KeyboardInterrupt):
                self.shop.import_(**options)
        with withdrawing(self.shop.pipeline):
            assert self.shop.import_(**options).status == "accepted"

    def work(self):
        if self.chance.random() < 0.3:
            self.world.account.mishaps.append(self.chance.choice([LOST_REPLY, LOST_REQUEST]))
            killed = self.world.worker()
            for _ in range(self.chance.randrange(1, 6)):
                killed.take_turn()
                killed.pools.run_all()
            self.world.clock.sleep(LEASE_SECONDS + 1)
        self.world.work()
        export_catalog(self.shop.pipeline, "shop")

    def outage(self, trouble):
        self.world.account.trouble = trouble
        self.add_product()
        self.import_()
        for _ in range(5):
            self.work()
            self.world.clock.sleep(600)
        self.world.account.trouble = None

    def block(self):
        product_id = self.chance.choice(sorted(self.shop.listed()))
        with self.shop.turn() as queue:
            blocking.block(queue, [product_id], "recalled")
        self.blocked.add(product_id)

    def unblock(self):
        with self.shop.turn() as queue:
            blocking.unblock(queue, sorted(self.blocked))
        self.blocked.clear()

    def change_the_prompt(self):
        self.shop.template["prompt"] = "A better video of {{ product.name }}."
        assert self.shop.import_().counts.clips_held
        confirm(self.shop.pipeline, ACTOR, None, keep_existing=True)

    def move_to_postgres(self):
        url = self.postgres.new_database()
        move_ledger(self.shop.pipeline.settings, ACTOR, url)
        self.shop.close()
        self.shop.env["VIDEO_PIPELINE_DATABASE_URL"] = url

    def prepare_new_prices(self):
        today = self.shop.products
        self.shop.products = [product | {"price": "99.00"} for product in today[:2]] + today[2:]
        self.import_(preparation=Preparation())
        self.shop.products = today

    def retire_the_model(self):
        self.world.account.retired_models.add("any")
        self.add_product()
        self.import_()

    def check(self):
        bills = [(job.created_at, each.price) for each in (self.world.account, self.world.spare) for job in each.billed]
        by_day, by_month = Counter(), Counter()
        for at, usd in bills:
            by_day[at.date()] += usd
            by_month[at.month] += usd
        assert max(by_day.values(), default=0) <= USD_PER_DAY
        assert max(by_month.values(), default=0) <= self.usd_per_month
        assert {row.day: row.usd for row in self.shop.rows("spend") if row.usd} == by_day
        true_prices = {each["sku"]: f"€{self.price_of(each)}" for each in self.shop.products}
        for product_id, shown in self.shop.listed().items():
            assert shown.partition(" | ")[0] == true_prices[product_id] and product_id not in self.blocked

    def price_of(self, product):
        dates = [datetime.fromisoformat(each) for each in product["sale_price_effective_date"].split("/") if each]
        return product["sale_price"] if dates and dates[0] <= self.world.clock.time < dates[1] else product["price"]


@pytest.mark.usefixtures("quick_ads")
@pytest.mark.parametrize(
    ("days", "products", "usd_per_month"), [(40, 10, 5), pytest.param(365, 40, 8, marks=pytest.mark.e2e)]
)
@pytest.mark.timeout(1500)
def test_a_year(sqlite_world, postgres, days, products, usd_per_month):
    year = Year(sqlite_world, postgres, products, Decimal(usd_per_month))
    year.play(days)

    shop, first, spare = year.shop, sqlite_world.account.billed, sqlite_world.spare.billed
    videos = [key for key in shop.pipeline.store.keys("videos") if key.endswith(".mp4")]
    print(f"{len(first)} + {len(spare)} clips, {len(videos)} videos stored, {len(shop.listed())} listed")
    assert max(Counter(job.request.image_sha256 for job in (*first, *spare)).values()) == 1
    assert len(spare) >= 2 and set(shop.listed()) == {each["sku"] for each in shop.products} - year.blocked
    assert len(videos) <= 1.5 * len(shop.listed()) and not verify_objects(shop.pipeline)[1]
