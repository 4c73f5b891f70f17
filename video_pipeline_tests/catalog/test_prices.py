from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from babel.numbers import format_currency, get_territory_currencies

from video_pipeline.catalog.product import Price
from video_pipeline_tests.catalog.files import amounts, found, plain, read, sample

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
        ("１，９８０円", "1980", "JPY"),
        ("\u200f١٢٫٥٠٠\u00a0د.ك.\u200f", "12.500", "KWD"),
        ("₹१,२३,४५६/-", "123456", "INR"),
        ("₦5,000.00", "5000", "NGN"),
        ("S/. 12.50", "12.50", "PEN"),
        ("150.000đ", "150000", "VND"),
    ],
)
def test_prices_are_exact(cell, amount, currency):
    assert plain({"price": cell}).products[0].price == Price(Decimal(amount), Decimal(amount), currency)


@pytest.mark.parametrize(
    "cell",
    [
        "",
        "0.00",
        "-5",
        "12,9O",
        "1,299",
        "1.299",
        "5-9",
        "$5",
        "12⁹⁹",
        "1e3",
        "1,2,3",
        "5 L",
        "5k",
        "from 5",
        "$.50",
        "12 ريال",
    ],
)
def test_a_doubtful_price_is_never_guessed(cell):
    catalog = plain({"price": cell})
    assert (found(catalog), amounts(catalog)) == ([(2, "price", "row_invalid")], {"P0": None})


@pytest.mark.parametrize(
    "locale",
    [
        "ar_KW",
        "ar_SA",
        "ar_EG",
        "ar_MA",
        "fa_IR",
        "he_IL",
        "bn_BD",
        "ne_NP",
        "my_MM",
        "th_TH",
        "km_KH",
        "ka_GE",
        "hy_AM",
        "mk_MK",
        "sr_RS",
        "sq_AL",
        "ro_MD",
        "uz_UZ",
        "sw_KE",
        "en_GH",
        "en_JM",
        "es_PA",
        "es_CR",
        "es_PY",
        "es_GT",
        "es_DO",
        "fr_SN",
        "fr_CM",
        "pt_AO",
        "is_IS",
        "de_CH",
    ],
)
def test_a_price_is_read_as_its_own_country_writes_it(locale):
    [currency, *_] = get_territory_currencies(locale[-2:], tender=True)
    cell = format_currency(4321, currency, locale=locale, numbering_system="default")
    native = str.maketrans("0123456789", {"ar": "٠١٢٣٤٥٦٧٨٩", "fa": "۰۱۲۳۴۵۶۷۸۹"}.get(locale[:2], "0123456789"))
    [product] = plain({"price": cell.translate(native)}, currency=currency).products
    assert (product.price.amount, product.price.currency) == (4321, currency)


def test_a_point_in_a_dinar_price_is_decimal():
    assert amounts(read(sample("dinar_feed.csv"), currency="KWD")) == {"A": "12.500", "B": "3.750"}
    assert amounts(plain({"price": "1,250 KWD"})) == {"P0": None}


@pytest.mark.parametrize("mark", [".", None])
def test_yen_may_be_padded_with_decimals(mark):
    catalog = read(sample("yen_three_decimals.csv"), currency="JPY", decimal_mark=mark)
    assert [product.price.amount for product in catalog.products] == [980, 1980]


@pytest.mark.parametrize(
    ("cell", "plan", "amount"),
    [
        ("980.000", {"currency": "JPY", "decimal_mark": "."}, "980"),
        ("980.000", {"currency": "VND", "decimal_mark": ","}, "980000"),
        ("980.000", {"currency": "VND"}, "980000"),
        ("980.500", {"currency": "JPY", "decimal_mark": "."}, None),
        ("1,980円", {"decimal_mark": ","}, "1980"),
        ("2,000円", {"decimal_mark": ","}, None),
    ],
)
def test_a_mark_in_a_currency_without_cents(cell, plan, amount):
    assert amounts(plain({"price": cell}, **plan)) == {"P0": amount}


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
    assert replace(product.price, then=None) == Price(Decimal(amount), Decimal(5), "EUR", until=until)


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
