from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import Template

from video_pipeline.plan.model import Plan
from video_pipeline.plan.wording import Wording

PIECES = ["{{ product.name }}", "{{- product['sku'] -}}", "{{ variant.line }}", "{{ product.on_sale }}", "{# x #}"]
PIECES += ["{0} ", "} ", "{ ", " ", "\r\n", "é", "{{ product.name | upper }}", "{% if product.on_sale %}!{% endif %}"]


@settings(derandomize=True, deadline=None, database=None)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=6), name=st.text())
def test_every_text_renders_as_jinja_would(pieces, name):
    source, product = "".join(pieces), {"name": name, "sku": "{1}", "on_sale": True}
    template = {"variants": {"a": {"line": {"de": " Neu: {{ product.sku }} ", "default": "New"}}}}
    plan = Plan(catalog="c", source="s", locales=["de-AT"], aspect_ratios=["1:1"], templates={"t": template})

    wording = Wording(plan, ("templates", "t", "prompt"), source, "a", "de-AT")

    expected = Template(source).render(product=product, variant={"line": "Neu: {1}"}).strip()
    assert wording.render({f"product.{field}": value for field, value in product.items()}) == expected
