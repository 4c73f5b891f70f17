"""Small catalogs, and short ways to ask what was read from them."""

import csv
import io
from datetime import UTC, datetime

from openpyxl import Workbook

from video_pipeline.catalog.product import Catalog
from video_pipeline.catalog.reading import read_catalog
from video_pipeline.plan.model import Plan

NOW = datetime(2027, 3, 15, 12, tzinfo=UTC)
URL = "https://shop.example/mug.jpg"
HEADER = "sku,name,price,image_url"
PLAN = {
    "catalog": "test",
    "source": "catalog.csv",
    "currency": "EUR",
    "locales": ["en-IE"],
    "aspect_ratios": ["1:1"],
    "templates": {"demo": {}},
}


def read(data: str | bytes, **plan) -> Catalog:
    return read_catalog(data.encode() if isinstance(data, str) else data, Plan.model_validate(PLAN | plan), NOW)


def as_csv(rows, **dialect) -> str:
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(**sheets) -> bytes:
    book, data = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def plain(*changes: dict[str, str], **plan) -> Catalog:
    """One sound product for each set of changes."""
    rows = [{"sku": f"P{n}", "name": "Mug", "price": "5", "image_url": URL} | cells for n, cells in enumerate(changes)]
    headers = list({header: None for row in rows for header in row})
    return read(as_csv([headers, *([row.get(header, "") for header in headers] for row in rows)]), **plan)


def found(catalog: Catalog) -> list[tuple[int | None, str, str]]:
    return [(finding.row, finding.field, finding.action) for finding in catalog.findings]


def amounts(catalog: Catalog) -> dict[str, str | None]:
    return {product.id: product.price and str(product.price.amount) for product in catalog.products}
