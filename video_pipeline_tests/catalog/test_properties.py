import csv
import io
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from video_pipeline_tests.catalog import test_platforms as samples
from video_pipeline_tests.catalog.files import HEADER, URL, as_csv, as_xlsx, read

PLAIN = f"""{HEADER},locale,sale_price,sale_to
A,Café,"1.299,00",{URL},,,
A,Becher,9,{URL},de,8,2027-04-01
B,"Jug; ""big"" one",1.500,{URL},,,
"""
UNORDERED = [PLAIN, samples.SHOPIFY, samples.WOOCOMMERCE, samples.FEED, samples.MAGENTO, samples.WIX, samples.RAKUTEN]
ALL = [*UNORDERED, samples.BIGCOMMERCE, samples.LEGACY_BIGCOMMERCE, samples.PRESTASHOP, samples.SQUARESPACE]
AWKWARD = ["", "0", "-1", "9" * 40, "1,299", "5 USD", "de", "mug", "M-1", "variant", "9999-12-31", "0001-01-01", "<p>"]
WORKBOOK = as_xlsx(Range=[HEADER.split(","), ["A", "Mug", 5, URL]])
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def grid(text):
    return list(csv.reader(io.StringIO(text), delimiter=";" if text is samples.PRESTASHOP else ","))


def meaning(data):
    catalog = read(data, locales=["en-IE", "de-DE"], image_base_url="https://shop.example")
    return {
        (product.id, code): replace(product.in_locale(code), row=0, markets={})
        for product in catalog.products
        for code in ("en-IE", "de-DE")
    }


@seeded
@given(st.sampled_from(UNORDERED), st.randoms(), st.sampled_from(",;\t|"), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_order_separator_and_encoding_change_nothing(text, random, separator, encoding):
    header, *rows = grid(text)
    random.shuffle(rows)
    order = random.sample(range(len(header)), len(header))
    saved = as_csv(([row[index] for index in order] for row in (header, *rows)), delimiter=separator)
    assert meaning(saved.encode(encoding)) == meaning(text) != {}


@seeded
@given(st.sampled_from(ALL), st.randoms(), st.lists(st.sampled_from(AWKWARD) | st.text(), max_size=8), st.booleans())
def test_whatever_the_cells_hold_a_valid_product_is_complete(text, random, cells, split):
    rows = grid(text)
    for cell in cells:
        random.choice(rows[1:])[random.randrange(len(rows[0]))] = cell
    locales = {"en-IE": {}, "de-DE": {"currency": "CHF", "tax_rate": 8}}
    for product in read(as_csv(rows), video_per_picture=split, locales=locales).products:
        assert product.status != "valid" or (product.id and product.name and product.price.amount > 0)


@seeded
@given(st.sampled_from([b"", PLAIN.encode(), WORKBOOK]), st.integers(0, len(WORKBOOK)), st.binary())
def test_damaged_bytes_give_products_or_a_reason(data, position, noise):
    catalog = read(data[:position] + noise + data[position + len(noise) :])
    assert catalog.products or any(finding.action == "stop_import" for finding in catalog.findings)
