from datetime import UTC, datetime
from decimal import Decimal

import pytest

from video_pipeline.catalog.product import Price
from video_pipeline_tests.catalog.files import amounts, found, plain

YEN = {"en-IE": {}, "ja-JP": {"currency": "JPY"}}


@pytest.mark.parametrize(
    ("cell", "amount", "currency"),
    [
        ("39,9", "39.9", "EUR"),
        ("1.299,00", "1299.00", "EUR"),
        ("1,299.00", "1299.00", "EUR"),
        ("1\u202f299,50 €", "1299.50", "EUR"),
        ("49,00 USD", "49.00", "USD"),
        ("CHF 1'200.-", "1200", "CHF"),
        ("1,980円", "1980", "JPY"),
    ],
)
def test_prices_are_exact(cell, amount, currency):
    assert plain({"price": cell}).products[0].price == Price(Decimal(amount), Decimal(amount), currency)


@pytest.mark.parametrize("cell", ["", "0.00", "-5", "12,9O", "1,299", "1.299", "5-9", "$5", "12⁹⁹", "1e3", "1,2,3"])
def test_a_doubtful_price_is_never_guessed(cell):
    catalog = plain({"price": cell})
    assert (found(catalog), amounts(catalog)) == ([(2, "price", "row_invalid")], {"P0": None})


def test_the_column_or_the_plan_settles_an_ambiguous_mark():
    assert amounts(plain({"price": "1.299"}, {"price": "9,50"}))["P0"] == "1299"
    assert amounts(plain({"price": "1,299"}, decimal_mark="."))["P0"] == "1299"


@pytest.mark.parametrize(
    ("starts", "ends", "amount", "until"),
    [
        ("", "", "4", None),
        ("2027-03-01", "2027-03-15", "4", datetime(2027, 3, 15, 23, tzinfo=UTC)),
        ("2027-03-20 0:00:00", "", "5", datetime(2027, 3, 19, 23, tzinfo=UTC)),
        ("", "2027-03-15T03:59-08:00", "5", None),
        ("", "3/4/20", "5", None),
    ],
)
def test_a_sale_holds_between_its_dates(starts, ends, amount, until):
    [product] = plain({"sale_price": "4", "sale_from": starts, "sale_to": ends}, timezone="Europe/Rome").products
    assert product.price == Price(Decimal(amount), Decimal(5), "EUR", until=until)


@pytest.mark.parametrize("ends", ["2/4/27", "Easter"])
def test_a_sale_that_may_or_may_not_hold_is_reported(ends):
    assert found(plain({"sale_price": "4", "sale_to": ends})) == [(2, "sale_price", "row_invalid")]


def test_tax_is_added_to_net_prices_only():
    net = {"price": "", "net_price": "10.0041"}
    assert plain(net).products[0].price.net
    assert amounts(plain(net, {}, tax_rate=21)) == {"P0": "12.10", "P1": "5"}
    assert found(plain({}, tax_rate=21)) == [(None, "tax_rate", "warning")]


def test_a_market_in_another_currency_never_gets_the_base_number():
    [product] = plain({}, locales=YEN).products
    assert product.in_locale("en-IE") is product
    assert product.in_locale("ja-JP").price is None


def test_per_locale_columns():
    locales = YEN | {"ja-JP": {"currency": "JPY", "columns": {"name": "ja", "price": "yen"}}}
    rows = {"ja": "マグ", "yen": "1,980", "sale_price": "4"}, {}, {"yen": "9 USD"}, {"yen": "soon"}
    own, *others = (product.in_locale("ja-JP") for product in plain(*rows, locales=locales).products)
    assert (own.name, own.price) == ("マグ", Price(Decimal(1980), Decimal(1980), "JPY"))
    assert [(other.name, other.price) for other in others] == [("Mug", None)] * 3


def test_per_locale_rows():
    catalog = plain(
        {"sku": "A", "locale": "xx-YY"},
        {"sku": "A", "locale": "de", "name": "Becher", "price": "6,50", "image_url": ""},
        {"sku": "A", "locale": "en_IE"},
        locales=["en-IE", "de-DE", "it-IT"],
    )
    [product] = catalog.products
    german = product.in_locale("de-DE")
    assert (german.name, german.price.amount, german.image_url) == ("Becher", Decimal("6.50"), product.image_url)
    assert product.in_locale("it-IT") is None
    assert (2, "locale", "expansion_invalid") in found(catalog)


def test_one_locale_twice_is_a_duplicate():
    row = {"sku": "A", "locale": "en"}
    assert found(plain(row, row)) == [(2, "id", "stop_import"), (3, "id", "stop_import")]
