"""Each product's `priority`: a column of the catalog, or an expression over its columns."""

import math
from collections.abc import Callable
from types import SimpleNamespace

from video_pipeline.catalog.product import Catalog, Product, ProductStatus
from video_pipeline.errors import did_you_mean
from video_pipeline.findings import Action, Finding
from video_pipeline.plan.model import Plan
from video_pipeline.plan.wording import compile_expression

_OWN_FIELDS: dict[str, Callable[[Product], object]] = {
    "name": lambda product: product.name,
    "brand": lambda product: product.brand,
    "category": lambda product: product.category,
    "price": lambda product: product.price and float(product.price.amount),
    "regular_price": lambda product: product.price and float(product.price.regular),
    "on_sale": lambda product: product.price and product.price.amount < product.price.regular,
}
_NO_NUMBER = "the priority is not a number, so this product goes last; fill in its cells, with a point for decimals"


def read_priorities(plan: Plan, catalog: Catalog, findings: list[Finding]) -> dict[str, float] | None:
    """By product id, for those that have one. None if the plan has no `priority`."""
    if not plan.priority:
        return None
    is_column = "product." not in plan.priority and "product[" not in plan.priority
    text = f"product[{plan.priority.lower().replace(' ', '_')!r}]" if is_column else plan.priority
    names, evaluate = compile_expression(plan, ("priority",), text)
    offered = [*_OWN_FIELDS, *catalog.extra_columns]
    for name in set(names).difference(offered):
        hint = did_you_mean(name, offered) or f" It has {', '.join(offered[:40])}."
        raise plan.origin.error(("priority",), f"the catalog's products have no `{name}`.{hint}")
    priorities = {}
    for product in (each for each in catalog.products if each.status == ProductStatus.VALID):
        values = {name: _value(product, name) for name in names}
        try:
            priority = float(evaluate(product=SimpleNamespace(**values)))
        except Exception:  # an expression can fail in any way that Python can
            priority = math.nan
        if math.isfinite(priority):
            priorities[product.id] = priority
        else:
            cells = ", ".join(map(str, values.values()))
            findings.append(Finding(product.row, "priority", cells[:200], _NO_NUMBER, Action.WARNING, product.id))
    return priorities


def _value(product: Product, name: str) -> object:
    if name in _OWN_FIELDS:
        return _OWN_FIELDS[name](product)
    cell = product.extra.get(name, "")
    try:
        return float(cell)
    except ValueError:
        return cell
