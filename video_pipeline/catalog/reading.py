"""Reads a catalog file's bytes into validated products."""

import csv
import io
import re
from datetime import datetime
from decimal import Decimal

from video_pipeline.catalog.product import Catalog, Price, Product, ProductStatus
from video_pipeline.findings import Action, Finding
from video_pipeline.plan.model import Plan

MAX_FILE_BYTES = 200 * 2**20
_REQUIRED = ("sku", "name", "price", "image_url")
_FIELDS = (*_REQUIRED, "description", "currency", "category", "brand")


def read_catalog(data: bytes, plan: Plan, now: datetime) -> Catalog:
    """Every product in the file, with the prices in force at `now`. Bad input becomes findings, never an error."""
    rows = csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""), restval="")
    headers = list(rows.fieldnames or ())
    catalog = Catalog([], [], "utf-8", "plain", extra_columns=[name for name in headers if name not in _FIELDS])
    for name in _REQUIRED:
        if name not in headers:
            catalog.findings.append(Finding(None, name, "", "this column is missing; add it", Action.STOP_IMPORT))
    if catalog.findings:
        return catalog
    for number, row in enumerate(rows, 2):
        sku = row["sku"]
        product = Product(sku, number, ProductStatus.VALID, row["name"], row.get("description", ""), item_ids=(sku,))
        product.brand, product.category = row.get("brand", ""), row.get("category", "")
        product.image_url = row["image_url"]
        product.extra = {name: row[name] for name in catalog.extra_columns if row[name]}
        faults = [] if product.image_url else [("image_url", "there is no picture; add one")]
        if re.fullmatch(r"\d+([.,]\d\d?)?", row["price"]):
            amount = Decimal(row["price"].replace(",", "."))
            product.price = Price(amount, amount, row.get("currency") or plan.currency)
        else:
            faults.append(("price", "this is not a price; write a number such as 12.90"))
        if not sku or any(other.id == sku for other in catalog.products):
            catalog.findings.append(Finding(number, "id", sku, "the id is empty or repeated", Action.STOP_IMPORT, sku))
        for name, reason in faults:
            product.status = ProductStatus.INVALID
            catalog.findings.append(Finding(number, name, row[name], reason, Action.ROW_INVALID, sku))
        catalog.products.append(product)
    catalog.rows = len(catalog.products)
    return catalog
