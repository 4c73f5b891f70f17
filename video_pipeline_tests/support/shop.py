"""A small shop in a folder: its catalog, its plan, and its own ledger and store."""

import csv
import io
import json
import os
import subprocess
import sys
from functools import cached_property
from unittest import mock

import pytest
import yaml
from PIL import Image
from sqlalchemy import select

from video_pipeline.db import schema, tables
from video_pipeline.imports import staging
from video_pipeline.imports.importing import check_catalog, import_catalog
from video_pipeline.operations.acting import acting
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.loading import load_plan
from video_pipeline.queue.wanted import IS_WANTED
from video_pipeline.reports.lineage import lineages
from video_pipeline.reports.status import queue_status
from video_pipeline.settings import Settings
from video_pipeline.worker.loop import Worker
from video_pipeline.worker.milestones import Milestone
from video_pipeline_tests.faults.launcher import Command
from video_pipeline_tests.support.ledgers import upgrade_quickly

QUICK = {"poll_seconds": 0.02, "settle_seconds": 0.2, "timeout_seconds": 10}


class Shop:
    """Edit `products`, `plan`, `template` and `env` freely; each action saves them first."""

    def __init__(self, folder, database_url=None, catalog="shop"):
        self.folder, self.clock = folder, None
        self.plan_file = folder / f"{catalog}.yaml"
        self.env = {"VIDEO_PIPELINE_HOME": str(folder / "home"), "VIDEO_PIPELINE_PLANS": str(folder)}
        if database_url:
            self.env["VIDEO_PIPELINE_DATABASE_URL"] = database_url
        self.template = {"provider": "local", "seconds": 1, "prompt": "A video of {{ product.name }}."}
        # With a label, every video would be rendered, which takes longer than all else in a test of the queue.
        self.template["ai_label"] = False
        # Unless they are told to animate the picture, the simulators' clips show no product.
        self.template["likeness"] = False
        self.plan = {
            "catalog": catalog,
            "source": f"{catalog}.csv",
            "currency": "EUR",
            "locales": ["en-IE"],
            "aspect_ratios": ["1:1"],
            "templates": {"demo": self.template},
        }
        self.stock(2)
        self.draw("picture.png", "teal")

    def stock(self, count):
        self.products = [self.product(number) for number in range(1, count + 1)]
        return self

    @staticmethod
    def product(number):
        return {
            "sku": f"SKU-{number}",
            "name": f"Product {number}",
            "description": "Well made.",
            "price": f"{number}.50",
            "image_url": "picture.png",
        }

    def draw(self, name, colour):
        picture = Image.new("RGB", (96, 96), "white")
        picture.paste(colour, (24, 24, 72, 72))
        self.folder.mkdir(parents=True, exist_ok=True)
        picture.save(self.folder / name)

    def buy_from(self, simulator, **options):
        """In this process, the simulator's `env` must be in os.environ too; `start_simulator` sees to that."""
        self.template.update(provider=simulator.name, model=simulator.model, seconds=simulator.seconds)
        self.plan["providers"] = {simulator.name: {"base_url": simulator.base_url, **QUICK, **options}}
        self.plan.setdefault("budget", {"clips_per_day": 1_000_000})
        self.env.update(simulator.env)
        return self

    def save(self):
        with (self.folder / f"{self.plan['catalog']}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(key for row in self.products for key in row)))
            writer.writeheader()
            writer.writerows(self.products)
        self.plan_file.write_text(yaml.safe_dump(self.plan, allow_unicode=True, sort_keys=False), encoding="utf-8")
        return self.plan_file

    # In this process.

    @cached_property
    def pipeline(self):
        prefix = "VIDEO_PIPELINE_"
        settings = Settings(**{k[len(prefix) :].lower(): v for k, v in self.env.items() if k.startswith(prefix)})
        with mock.patch.object(schema, "upgrade", upgrade_quickly):
            return Pipeline.open(settings, clock=self.clock)

    def close(self):
        if pipeline := vars(self).pop("pipeline", None):
            pipeline.database.close()

    def check(self, **options):
        return check_catalog(self.pipeline, load_plan(self.save()), **options)

    def import_(self, **options):
        return import_catalog(self.pipeline, load_plan(self.save()), "a test", **options)

    def import_and_die(self):
        with mock.patch.object(staging, "end_imports", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
            self.import_()

    def work(self):
        Worker(self.pipeline).run(Milestone.IDLE)
        return self.states()

    def run(self):
        self.import_()
        return self.work()

    def turn(self):
        return acting(self.pipeline, "a test")

    def status(self):
        with self.pipeline.database.read() as tx:
            return queue_status(tx)

    def states(self):
        return self.status().jobs

    def rows(self, table):
        with self.pipeline.database.read() as tx:
            table = tables.metadata.tables[table]
            return tx.execute(select(table).order_by(*table.primary_key)).all()

    def jobs(self):
        """The lineage of every wanted job."""
        with self.pipeline.database.read() as tx:
            wanted = select(tables.video_job.c.id).where(IS_WANTED)
            return lineages(tx, self.pipeline.store, tx.scalars(wanted))

    def manifest(self):
        """As it lies in public now, with no export."""
        store, key = self.pipeline.store, f"public/{self.plan['catalog']}/manifest.csv"
        return list(csv.DictReader(io.StringIO(store.read(key).decode("utf-8-sig")))) if store.exists(key) else []

    def listed(self):
        """The price of each product in the public manifest."""
        return {row["product_id"]: row["shown_price"] for row in self.manifest()}

    def back_up(self):
        return {table.name: self.rows(table.name) for table in tables.metadata.sorted_tables}

    def restore(self, backup):
        """The ledger alone: the store stays as it is."""
        with self.pipeline.database.write() as tx:
            for table in reversed(tables.metadata.sorted_tables):
                tx.execute(table.delete())
            for table in tables.metadata.sorted_tables:
                if backup[table.name]:
                    tx.execute(table.insert(), [row._asdict() for row in backup[table.name]])

    # As a user would, in a process of its own.

    def spawn(self, *arguments, **popen):
        command = [sys.executable, "-m", "video_pipeline", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | self.env, text=True, **popen)

    def cli(self, *arguments, expect=0):
        """Returns what the command printed."""
        self.save()
        command = Command(self, *arguments, errors_apart=True)
        try:
            status, out, errors = command.wait(), command.output, command.errors
        finally:
            command.kill()
        assert status == expect, (status, out, errors)
        return out if "--json" in arguments else out + errors

    def json(self, *arguments, expect=0):
        return json.loads(self.cli(*arguments, "--json", expect=expect))
