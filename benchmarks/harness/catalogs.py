"""A large shop with a realistic plan: 2 variants x 3 locales x 2 aspect ratios, with captions."""

import random
import shutil

from video_pipeline_tests.simulator import AtlasSimulator
from video_pipeline_tests.support.processes import ROOT

JOBS_PER_PRODUCT = 12

_PICTURES = sorted((ROOT / "data" / "images").glob("*.jpg"))
_RANGES = ("Arc", "Trail", "Halo", "Dune", "Fjörd", "Café", "Northlight", "Aero", "Terra", "Møller", "Vista", "Luna")
_MATERIALS = ("Oak", "Steel", "Linen", "Stoneware", "Merino", "Bamboo", "Copper", "Canvas", "Glass", "Leather")
_THINGS = ("Desk Lamp", "Bottle", "Headphones", "Mug", "Tote", "Side Table", "Throw", "Kettle", "Backpack", "Planter")
_CLAIMS = ("Made to last.", "Light enough for every day.", "Finished by hand.", "Easy to clean.", "Ships in a day.")


def fill(shop, products):
    """Nothing is bought: the provider is named only so that the import prices and checks its requests."""
    chance = random.Random(0)
    shop.products = [_product(chance, number) for number in range(products)]
    for picture in _PICTURES:
        shutil.copy(picture, shop.folder)
    shop.plan.update(locales=["en-IE", "it-IT", "de-DE"], aspect_ratios=["9:16", "1:1"], budget={"clips_per_day": 500})
    shop.template.update(
        provider=AtlasSimulator.name,
        model=AtlasSimulator.model,
        seconds=AtlasSimulator.seconds,
        prompt="{{ variant.scene }} The product is {{ product.name }}. {{ product.description }}",
        variants={
            "hook-a": {"scene": "Slow orbit on a white table.", "line": {"en": "New in", "it": "Novità", "de": "Neu"}},
            "hook-b": {"scene": "Handheld unboxing.", "line": {"en": "Look inside", "it": "Guarda", "de": "Schau"}},
        },
        captions={"headline": "{{ variant.line }}: {{ product.name }}", "footer": "{{ product.price }}"},
    )
    shop.save()
    return shop


def _product(chance, number):
    return {
        "sku": f"SKU-{number:06}",
        "name": f"{chance.choice(_RANGES)} {chance.choice(_MATERIALS)} {chance.choice(_THINGS)} {number:X}",
        "description": " ".join(chance.sample(_CLAIMS, 3)),
        "price": f"{chance.randint(4, 900)}.{chance.choice(('00', '50', '90', '95', '99'))}",
        "image_url": chance.choice(_PICTURES).name,
    }
