"""The rules of BigCommerce's legacy export, which change the price, picture or availability of some variants."""

import re
from collections import defaultdict
from decimal import Decimal

from video_pipeline.catalog.files.cells import NumberCell
from video_pipeline.catalog.folding import Family
from video_pipeline.catalog.row import Row, is_yes

_ADJUSTMENT = re.compile(r"\[(ADD|REMOVE|FIXED)\]\s*(.*)", re.IGNORECASE)
_PLAIN_AMOUNT = re.compile(r"[+-]\d{1,12}(\.\d{1,4})?", re.ASCII)
# As in `[S]Size=L,[RB]Colour=Red`.
_NEXT_OPTION = re.compile(r"(?:^|,)\s*\[\w+\]")
_NO_VARIANT = "this rule prices options that no SKU row has; give those options a SKU"
_UNCLEAR = "another rule or price also applies, so the result is not certain; give the SKU one fixed price"


def is_rule(row: Row) -> bool:
    return row.extra.get("item_type", "").lower() == "rule" or row.price.startswith("[")


def apply_rules(family: Family, rules: list[Row]) -> None:
    """Fold the rules into the variants that they name. A price rule that cannot be applied invalidates the product."""
    variants = [row for row in family.variants if row not in rules]
    known_ids = {row.id for row in variants}
    for rule in rules:
        if rule.id and rule.id not in known_ids:
            known_ids.add(rule.id)
            variants.append(Row({"id": rule.id, "number": rule.number}))

    rules_by_variant = defaultdict(list)
    options = {variant: _options(variant) for variant in variants}
    for rule in rules:
        wanted = _options(rule)
        chosen = [row for row in variants if (row.id == rule.id if rule.id else _has_options(options[row], wanted))]
        for variant in chosen:
            rules_by_variant[variant].append(rule)
        if rule.fault or (rule.price and not chosen):
            family.head.fault = rule.fault or ("price", rule.price, _NO_VARIANT)
    for variant, its_rules in rules_by_variant.items():
        _apply(variant, _until_stop(its_rules))
    family.variants = variants


def _options(row: Row) -> dict[str, set[str]]:
    values_by_option = defaultdict(set)
    for pair in _NEXT_OPTION.split(row.name)[1:]:
        option, _, value = pair.partition("=")
        values_by_option[option.strip()].add(value.strip())
    return values_by_option


def _has_options(own: dict[str, set[str]], wanted: dict[str, set[str]]) -> bool:
    """A rule may allow several values of one option."""
    return bool(wanted) and all(values.intersection(own.get(option, ())) for option, values in wanted.items())


def _until_stop(rules: list[Row]) -> list[Row]:
    for count, rule in enumerate(rules, 1):
        if is_yes(rule.extra.get("stop_processing_rules", "")):
            return rules[:count]
    return rules


def _apply(variant: Row, rules: list[Row]) -> None:
    for rule in rules:
        variant.variant_image_url = rule.variant_image_url or variant.variant_image_url
        if rule.why_off_sale:
            variant.published = rule.published
    priced = [rule for rule in rules if rule.price]
    if not priced:
        return
    cells = [_as_cell(rule.price) for rule in priced]
    if variant.price or variant.sale_price or (len(cells) > 1 and not all(map(_PLAIN_AMOUNT.fullmatch, cells))):
        variant.fault = ("price", priced[-1].price, _UNCLEAR)
    elif len(cells) > 1:
        variant.surcharge = NumberCell(sum(map(Decimal, cells)))
    elif cells[0].startswith(("+", "-")):
        variant.surcharge = cells[0]
    else:
        variant.price = cells[0]


def _as_cell(price: str) -> str:
    """A surcharge has a sign and a price has none. What is neither stays as it is, to be reported as no amount."""
    adjustment = _ADJUSTMENT.fullmatch(price)
    if not adjustment:
        return price
    return {"ADD": "+", "REMOVE": "-", "FIXED": ""}[adjustment[1].upper()] + adjustment[2]
