"""All that we send, and all that the simulator answers, against Shopify's own schema, which we may not redistribute."""

import gzip
import json
import os
import re
from pathlib import Path

import pytest
from graphql import NoDeprecatedCustomRule, build_client_schema, execute_sync, parse, specified_rules, validate

import video_pipeline
from video_pipeline.delivery.shop_uploads import deliver
from video_pipeline.shopify.exporting import _bulk_query
from video_pipeline.shopify.markets import Shopper

SCHEMA = os.environ.get("SHOPIFY_SCHEMA")
pytestmark = pytest.mark.skipif(not SCHEMA, reason="set SHOPIFY_SCHEMA to the Admin API's introspection, gzipped")


def answered_by_the_schema(schema, document, variables, data):
    """The schema's own answer from this data, which equals it only if it has just the fields and types asked for."""
    assert validate(schema, parse(document), [*specified_rules, NoDeprecatedCustomRule]) == []
    result = execute_sync(
        schema,
        parse(document),
        data,
        variable_values=variables,
        field_resolver=lambda parent, info, **_: parent[info.path.key],
        type_resolver=lambda value, *_: value["id"].split("/")[3] if "id" in value else "MarketRegionCountry",
    )
    assert not result.errors
    return result.data


def nested(lines, parent_id=None, has=lambda line: True):
    """A bulk result as the reply to an ordinary query."""
    nodes = [dict(line) for line in lines if line.get("__parentId") == parent_id and has(line)]
    for node in nodes:
        node.pop("__parentId", None)
        if "handle" in node:
            node["variants"] = nested(lines, node["id"], lambda line: "sku" in line)
        if "handle" in node or "sku" in node:
            node["media"] = nested(lines, node["id"], lambda line: "sku" not in line)
    return {"edges": [{"node": node} for node in nodes]}


def test_every_query_and_reply_fits_the_schema(shopify):
    schema = build_client_schema(json.loads(gzip.decompress(Path(SCHEMA).read_bytes()))["data"], assume_valid=True)
    shopify.shop.plan["locales"] = {"de-DE": {"market": "Germany"}, "en-GB": {}}
    shopify.products[2].pictures.append(None)
    shopify.troubles = [None] * 4 + ["busy"]
    shopify.shop.plan["destinations"]["shopify"] = {}
    shopify.shop.template.pop("captions")
    shopify.world.publish()
    shopify.library.failures = 1
    mishaps = iter(["lost"])
    shopify.trouble_for = lambda name: next(mishaps, None) if name == "fileCreate" else None
    deliver(shopify.shop.pipeline, "shop")

    [(query, lines)] = shopify.bulk_results
    calls = [*shopify.calls, (query, {}, {"products": nested(lines)})]

    assert len({document for document, _, _ in calls}) == 14
    for document, variables, data in calls:
        assert answered_by_the_schema(schema, document, variables, data) == data


def test_the_manual_names_each_scope_that_the_bulk_query_needs():
    types = json.loads(gzip.decompress(Path(SCHEMA).read_bytes()))["data"]["__schema"]["types"]
    [product] = (each for each in types if each["name"] == "Product")
    asked = set(re.findall(r"\w+", _bulk_query([Shopper("DE", "de")])))
    access = " ".join(field.get("requiredAccess") or "" for field in product["fields"] if field["name"] in asked)
    manual = (Path(video_pipeline.__file__).parents[1] / "docs/how-to/read-shopify.md").read_text()

    assert [scope for scope in re.findall(r"read_\w+", access) if scope not in manual] == []
