"""A Shopify shop on loopback: tokens that expire, a throttle, bulk queries, files, and replies that get lost."""

import json
import re
from dataclasses import dataclass, field
from itertools import count
from threading import Lock
from urllib.parse import parse_qsl

from video_pipeline_tests.simulator.server import Response, Server, json_response
from video_pipeline_tests.simulator.shopify_files import Library

CLIENT_ID, CLIENT_SECRET = "app-id", "shpss_secret0123"
TOKEN_SECONDS = 86_399
_COST, _RESTORE_RATE, _BUCKET = 10, 2, 2000
_SCOPES = {"shopLocales": "read_locales", "markets": "read_markets"} | dict.fromkeys(
    ("stagedUploadsCreate", "fileCreate", "fileUpdate", "fileDelete"), "write_files"
)


def gid(kind, number):
    return f"gid://shopify/{kind}/{number}"


@dataclass
class Variant:
    number: int
    sku: str | None
    price: str
    compare_at: str | None = None
    in_stock: bool = True
    picture: int | None = None
    """Its place among the product's pictures."""
    prices: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Amount and currency, by country."""


@dataclass
class Product:
    number: int
    handle: str
    title: str
    pictures: list[str | None]
    """None for one that is still being processed."""
    variants: list[Variant]
    status: str = "ACTIVE"
    tags: list[str] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    not_offered_in: tuple[str, ...] = ()


class ShopifySimulator(Server):
    """Edit its attributes freely. Each entry of `troubles` befalls one call of the API, in turn."""

    def __init__(self, clock):
        super().__init__(self._answer)
        self.clock, self.products, self.troubles = clock, [], []
        self.markets = {"Germany": ["DE", "AT"], "Britain": ["GB"]}
        self.scopes = {"read_products", "read_publications", "read_locales", "read_markets", "write_files"}
        self.library, self._lock = Library(self), Lock()
        self.tokens, self.points, self.throttled = {}, _BUCKET, 0
        self.bulk_seconds, self.bulk_ending, self.lines_lost = 20, ("COMPLETED", None), 0
        self.calls, self.bulk_results = [], []
        """Each document with its variables and its reply's data; each bulk query with its lines."""
        self._started_at, self._restored_at, self._numbers = [], clock.seconds(), count(1)
        self.env = {
            "SHOPIFY_CLIENT_ID": CLIENT_ID,
            "SHOPIFY_CLIENT_SECRET": CLIENT_SECRET,
            "VIDEO_PIPELINE_SHOPIFY_URL": self.url,
            "VIDEO_PIPELINE_ALLOWED_HOSTS": "127.0.0.1",
        }

    def new_token(self):
        self.tokens[token := f"shpat_token{next(self._numbers):04}"] = self.clock.seconds() + TOKEN_SECONDS
        return token

    def _answer(self, request):
        if request.path == "/admin/oauth/access_token":
            wanted = {"grant_type": "client_credentials", "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
            if dict(parse_qsl(request.body.decode())) != wanted:
                return json_response({"error": "invalid_client"}, 400)
            return json_response({"access_token": self.new_token(), "expires_in": TOKEN_SECONDS})
        if request.path.startswith("/bulk/"):
            assert "x-shopify-access-token" not in request.headers
            _, lines = self.bulk_results[int(request.path.rpartition("/")[2])]
            return Response(200, "".join(json.dumps(line) + "\n" for line in lines[self.lines_lost :]).encode())
        if request.path == "/storage":
            assert "x-shopify-access-token" not in request.headers
            return self.library.store(request.form())
        assert request.path == "/admin/api/2026-10/graphql.json"
        with self._lock:
            return self._answer_call(request)

    def trouble_for(self, name):
        """What befalls the next call, which is of this name."""
        return self.troubles.pop(0) if self.troubles else None

    def _answer_call(self, request):
        trouble = self.trouble_for(_name_of(request.json()["query"]))
        if trouble == "revoked":
            self.tokens.clear()
        if self.tokens.get(request.headers["x-shopify-access-token"], 0) <= self.clock.seconds():
            return json_response({"errors": "[API] Invalid API key or access token"}, 401)
        if trouble == "outage":
            return Response(502, b"<html>Bad gateway</html>")
        reply = self._charged(request.json(), is_busy=trouble == "busy")
        return None if trouble == "lost" else json_response(reply)

    def _charged(self, call, is_busy):
        now = self.clock.seconds()
        self.points, self._restored_at = min(_BUCKET, self.points + (now - self._restored_at) * _RESTORE_RATE), now
        if self.points < _COST:
            self.throttled += 1
            reply = _error("THROTTLED", "Throttled")
        else:
            self.points -= _COST
            reply = self._reply(call["query"], call["variables"], is_busy)
        status = {"maximumAvailable": _BUCKET, "currentlyAvailable": self.points, "restoreRate": _RESTORE_RATE}
        return reply | {"extensions": {"cost": {"requestedQueryCost": _COST, "throttleStatus": status}}}

    def _reply(self, document, variables, is_busy):
        name = _name_of(document)
        scope = _SCOPES.get(name)
        if scope and scope not in self.scopes:
            return _error("ACCESS_DENIED", f"Access denied for {name} field. Required access: `{scope}` access scope.")
        if name == "bulkOperationRunQuery" and is_busy:
            value = {"bulkOperation": None, "userErrors": [{"code": "LIMIT_REACHED", "message": "Too many."}]}
        else:
            value = (getattr(self, f"_{name}", None) or getattr(self.library, name))(**variables)
        self.calls.append((document, variables, {name: value}))
        return {"data": {name: value}}

    def _shop(self):
        return {"currencyCode": "EUR"}

    def _shopLocales(self):
        return [{"locale": "en", "primary": True}, {"locale": "de", "primary": False}]

    def _markets(self):
        return {"nodes": [{"id": gid("Market", name), "name": name, "status": "ACTIVE"} for name in self.markets]}

    def _market(self, id):
        countries = [{"code": code} for code in self.markets[id.rpartition("/")[2]]]
        return {"conditions": {"regionsCondition": {"regions": {"nodes": countries}}}}

    def _bulkOperationRunQuery(self, query):
        lines = [line for product in self.products for line in _lines(product, query)]
        # Ungrouped, a child need not follow its parent.
        lines.sort(key=lambda line: ("sku" not in line, "__parentId" not in line))
        self.bulk_results.append((query, lines))
        self._started_at.append(self.clock.seconds())
        return {"bulkOperation": {"id": gid("BulkOperation", len(self.bulk_results) - 1)}, "userErrors": []}

    def _bulkOperation(self, id):
        number = int(id.rpartition("/")[2])
        is_over = self.clock.seconds() >= self._started_at[number] + self.bulk_seconds
        needed = {
            "read_products",
            *(["read_publications"] if "publishedInContext" in self.bulk_results[number][0] else []),
        }
        ending = self.bulk_ending if needed <= self.scopes else ("FAILED", "ACCESS_DENIED")
        status, error_code = ending if is_over else ("RUNNING", None)
        products = sum("__parentId" not in line for line in self.bulk_results[number][1])
        url = f"{self.url}/bulk/{number}?Signature=signed0123" if status == "COMPLETED" and products else None
        return {"status": status, "errorCode": error_code, "url": url, "rootObjectCount": str(products)}


def _name_of(document):
    return re.search(r"\{\s*(\w+)", document)[1]


def _error(code, message):
    return {"errors": [{"message": message, "extensions": {"code": code}}]}


def _lines(product, query):
    own_id = gid("Product", product.number)
    picture_ids = [gid("MediaImage", f"{product.number}{place}") for place in range(len(product.pictures))]
    line = {
        "id": own_id,
        "handle": product.handle,
        "status": product.status,
        "publishedAt": "2026-01-01T00:00:00Z",
        "title": product.title,
        "descriptionHtml": "<p>Well made.</p>",
        "vendor": "Northlight",
        "productType": "Home",
        "tags": product.tags,
        "category": None,
        "featuredMedia": {"id": picture_ids[0]} if picture_ids else None,
    }
    for alias, country in re.findall(r"(\w+): publishedInContext\(context: \{country: (\w+)", query):
        line[alias] = country not in product.not_offered_in
    for alias, language in re.findall(r'(\w+): translations\(locale: "(.*?)"', query):
        line[alias] = [{"key": "title", "value": product.titles[language]}] if language in product.titles else []
    yield line
    for picture_id, url in zip(picture_ids, product.pictures, strict=True):
        yield {"__typename": "MediaImage", "id": picture_id, "image": url and {"url": url}, "__parentId": own_id}
    for position, variant in reversed(list(enumerate(product.variants, 1))):
        yield _variant_line(variant, position, query) | {"__parentId": own_id}
        if variant.picture is not None:
            yield {"id": picture_ids[variant.picture], "__parentId": gid("ProductVariant", variant.number)}


def _variant_line(variant, position, query):
    line = {
        "id": gid("ProductVariant", variant.number),
        "position": position,
        "sku": variant.sku,
        "barcode": None,
        "price": variant.price,
        "compareAtPrice": variant.compare_at,
        "availableForSale": variant.in_stock,
        "selectedOptions": [{"name": "Size", "value": str(position)}],
        "unitPriceMeasurement": None,
    }
    for alias, country in re.findall(r"(\w+): contextualPricing\(context: \{country: (\w+)", query):
        amount, currency = variant.prices.get(country, (variant.price, "EUR"))
        before = variant.compare_at if country not in variant.prices else None
        line[alias] = {
            "price": {"amount": str(float(amount)), "currencyCode": currency},
            "compareAtPrice": before and {"amount": str(float(before))},
        }
    return line
