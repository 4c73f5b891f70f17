"""A catalog from a SQL query is imported as a file would be."""

import re
import sqlite3
from contextlib import closing, suppress

import pytest
from sqlalchemy import NullPool, create_engine, make_url

from video_pipeline.errors import PipelineError
from video_pipeline.operations.confirming import confirm
from video_pipeline.storage.keys import source_key

ALL = "select * from products where name like 'Product%' and description <> ':none' order by sku;"


class Warehouse:
    """Holds the shop's products. On Postgres it shares the ledger's database."""

    def __init__(self, shop, monkeypatch):
        self.url = shop.env.get("VIDEO_PIPELINE_DATABASE_URL") or f"sqlite:///{shop.folder / 'warehouse.db'}"
        self.run("create table products (sku text, name text, description text, price numeric(9, 3), image_url text)")
        for product in shop.products:
            self.run(f"insert into products values {tuple(product.values())}")
        monkeypatch.setenv("WAREHOUSE_URL", self.url)

    def run(self, statement):
        with create_engine(self.url, poolclass=NullPool).begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None


@pytest.fixture
def warehouse(shop, monkeypatch):
    return Warehouse(shop.stock(10), monkeypatch)


def query(shop, text=ALL):
    shop.plan["source"] = {"query": text, "url_from": "WAREHOUSE_URL"}
    return shop.import_()


def test_changing_from_a_csv_to_a_query_of_the_same_table_makes_no_new_job(shop, warehouse):
    shop.template["captions"] = {"footer": "{{ product.price }}"}
    shop.import_()
    keys = {job.key for job in shop.jobs()}

    report = query(shop)

    assert {job.key for job in shop.jobs()} == keys and len(keys) == 10
    assert report.source == "the query on WAREHOUSE_URL" and query(shop).unchanged
    assert shop.pipeline.store.read(source_key(report.source_sha256)).count(b'"sku":"SKU-') == 10


def test_a_shrunken_result_is_held_and_confirmed_from_its_stored_rows(shop, warehouse):
    query(shop)
    warehouse.run("delete from products where sku > 'SKU-3'")
    assert query(shop).status == "held"
    warehouse.run("drop table products")

    confirm(shop.pipeline, "a test", None)

    assert len(shop.jobs()) == 4


def test_a_bad_query_says_why_and_changes_nothing(shop, warehouse):
    query(shop)
    before = shop.back_up()
    for text, message in [
        ("select colour from products", "failed: .*colour"),
        ("select * from products where sku = ''", "gave no rows"),
        ("select *, 1 as price from products", "two columns named `price`"),
        ("delete from products", "failed"),
    ]:
        with pytest.raises(PipelineError, match=message):
            query(shop, text)
    assert shop.back_up() == before and warehouse.run("select count(*) from products") == [(10,)]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("", "is not set"),
        ("hunter2", "is not a URL"),
        ("postgresql://user:a@hunter2@127.0.0.1/shop", "write @ as %40"),
        ("mysql+pymysql://user:hunter2@127.0.0.1/shop", "needs the driver `pymysql`"),
        ("nosuch://user:hunter2@127.0.0.1/shop", "nosuch"),
        ("sqlite://?timeout=hunter2", r"\*\*\*"),
    ],
)
def test_a_bad_url_is_named_without_its_secrets(sqlite_shop, monkeypatch, url, message):
    monkeypatch.setenv("WAREHOUSE_URL", url)
    with pytest.raises(PipelineError, match=message) as raised:
        query(sqlite_shop)
    assert "hunter2" not in str(raised.value)


def test_the_url_is_stored_nowhere(shop, warehouse, monkeypatch):
    url = make_url(warehouse.url)
    secret = url.set(password="76543") if url.drivername != "sqlite" else url.update_query_dict({"timeout": "76543"})
    monkeypatch.setenv("WAREHOUSE_URL", secret.render_as_string(hide_password=False))
    assert query(shop).status == "accepted" and not re.search(r"[:=]76543\b", repr(shop.back_up()))


def test_a_misspelt_key_of_the_source_is_named(sqlite_shop):
    sqlite_shop.plan["source"] = {"query": ALL, "url_form": "WAREHOUSE_URL"}
    with pytest.raises(PipelineError, match=r"source.url_form: unknown key. Did you mean `url_from`"):
        sqlite_shop.check()


def test_a_query_changes_nothing_in_sqlite(sqlite_shop, monkeypatch):
    with closing(sqlite3.connect(file := sqlite_shop.folder / "warehouse.db")) as warehouse:
        warehouse.execute("create table products (sku)")
        monkeypatch.setenv("WAREHOUSE_URL", f"sqlite:///{file}")
        sqlite_shop.plan["source"] = {"query": "drop table products", "url_from": "WAREHOUSE_URL"}
        with suppress(PipelineError):
            sqlite_shop.check()

        assert warehouse.execute("select name from sqlite_master").fetchall() == [("products",)]
