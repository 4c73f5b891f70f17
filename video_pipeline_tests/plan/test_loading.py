import re

import pytest

from video_pipeline.errors import PlanError
from video_pipeline.imports.compiling import compile_plan
from video_pipeline.plan.loading import from_stored_form, load_plan, plan_files, stored_form
from video_pipeline_tests.support.processes import ROOT

PLAN = """\
catalog: shop
source: catalog.csv
locales: [en-IE, de-DE]
aspect_ratios: [9:16]
templates:
  demo:
    prompt: "{{ product.name }}"
"""
PAID = "    provider: atlas\n    model: kwaivgi/kling-v3.0-std/image-to-video\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "plan.yaml").write_bytes(text.encode(encoding))
        plan = load_plan(tmp_path / "plan.yaml")
        compile_plan(plan)
        return plan

    return load


def test_values_mean_what_they_say_whatever_yaml_would_make_of_them(load):
    plan = load(PLAN.replace("[en-IE, de-DE]", "[no, DE_de]") + "    version: 1.10\nselect: {ids: [007, 1e5, null]}\n")

    assert plan.aspect_ratios == ["9:16"]
    assert list(plan.locales) == ["no", "de-DE"]
    assert plan.templates["demo"].version == "1.10"
    assert plan.select.ids == ["007", "1e5", "null"]


def test_parameters_keep_their_json_types(load):
    stated = '    parameters: {sound: false, seed: 7, scale: 0.5, ratio: 16:9, mode: "on", id: "7", more: [1, a]}\n'
    plan = load(PLAN + PAID + stated.replace("ratio", "shape") + "budget: {clips_per_day: 1}\n")

    assert plan.templates["demo"].parameters == {
        **{"sound": False, "seed": 7, "scale": 0.5, "shape": "16:9"},
        **{"mode": "on", "id": "7", "more": [1, "a"]},
    }


def test_one_shape_has_one_spelling(load):
    assert load(PLAN.replace("[9:16]", "[1080x1920, 9:16, 21:9]")).aspect_ratios == ["9:16", "21:9"]


def test_aliases_and_merges(load):
    plan = load(PLAN.replace("demo:", "demo: &demo") + "  long: {<<: *demo, seconds: 9}\n")

    assert (plan.templates["long"].prompt, plan.templates["long"].seconds) == ("{{ product.name }}", 9)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_saved_on_windows(load, encoding):
    text = PLAN.replace("{{", "Größe {{")

    assert stored_form(load(text.replace("\n", "\r\n"), encoding)) == stored_form(load(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAN + "curency: EUR\n", "line 8, curency: unknown key. Did you mean `currency`?"),
        (PLAN + "    secnds: 6\n", "line 8, templates.demo.secnds: unknown key. Did you mean `seconds`?"),
        (PLAN + "    captions: {colour: red}\n", "templates.demo.captions.colour: unknown key. Did you mean `color`?"),
        (PLAN + "destinations: {feeds: {meta: {variant: [a]}}}\n", "Did you mean `variants`?"),
        (PLAN + "    seconds: six\n", "line 8, templates.demo.seconds: this should be a valid integer"),
        (
            PLAN + "    captions:\n      color: #ff0000\n",
            "line 9, templates.demo.captions.color: this key has no value",
        ),
        (PLAN.replace("source: catalog.csv\n", ""), "source: this key is required"),
        (PLAN + "source: other.csv\n", "line 8, source: this key appears twice"),
        (PLAN.replace("[9:16]", "[tall]"), "line 4, aspect_ratios: `tall` is not an aspect ratio"),
        (PLAN.replace('"{{ product.name }}"', "{{ product.name }}"), "line 7, templates.demo.prompt: text that starts"),
        (PLAN.replace("    prompt", "\tprompt"), "line 7: not valid YAML"),
        (PLAN + "schedule: nightly\n", "line 8, schedule: `nightly` is not a cron schedule"),
        (PLAN + "    captions: {headline: a, footer: null}\n", "captions.footer: there is no text"),
        (PLAN + "    captions: {logo: ~nobody-here.png}\n", "No such file"),
        (PLAN.replace("[en-IE, de-DE]", "en-IE"), "locales: this must be a list"),
        (PLAN + "tax_rate: 0.21\n", "write 21, not 0.21"),
        (PLAN + "currency: euro\n", "line 8, currency: `euro` is not a currency"),
        (PLAN + "    parameters: {sound: no}\n", "parameters.sound: write true or false"),
        (PLAN + "    provider: atlass\n", "Did you mean `atlas`?"),
        (PLAN.replace('prompt: "{{ product.name }}"', "fit: pad") + PAID, "prompt: atlas costs money"),
        (PLAN + PAID, "budget: atlas costs money"),
        (PLAN + PAID + "budget: {usd_per_day: 0.01}\n", "budget.usd_per_day: one clip costs"),
        (PLAN + PAID + "    seconds: 40\nbudget: {clips_per_day: 1}\n", "line 10, templates.demo.seconds:"),
        (
            PLAN + "    provider: atlas\n    model: new/model\nbudget: {usd_per_day: 9}\n",
            "a dollar budget needs a price",
        ),
        (PLAN + "providers: {atlas: {base_url: 'https://me:pw@example.com'}}\n", "holds no password"),
        (PLAN.replace("product.name", "prodcut.name"), "line 7, templates.demo.prompt: `prodcut` is not known"),
        (PLAN.replace("product.name }}", "product.name"), "the template does not parse"),
        (PLAN.replace("product.name", "variant.scene"), "variant `default` has no `scene`"),
        (PLAN.replace("product.name", "product"), "name a field of `product`"),
        (PLAN.replace("{{ product.name }}", "{% include 'x' %}"), "cannot load other files"),
        (PLAN.replace("product.name", "[1, 2] | random"), "No filter named 'random'"),
        (PLAN.replace('"{{ product.name }}"', "{en: Hello}"), "there is no text for de-DE"),
        (PLAN + "    captions: {footer: a, font: gone.ttf}\n", "captions.font: gone.ttf: No such file"),
        (PLAN + "    captions: {footer: a, logo: plan.yaml}\n", "captions.logo: plan.yaml:"),
        (PLAN + "destinations: {prefix: imports}\n", "holds private objects"),
        (PLAN + "destinations: {feeds: [google]}\n", "destinations.base_url: feeds need the URL"),
        ("sku,name\n1,Lamp\n", "this is not a plan"),
        ("a: " + "[" * 5000, "levels"),
        ("a: &a [*a]", "levels"),
        ("k0: &k0 [x]\n" + "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n},' * 9}]\n" for n in range(9)), "200,000 values"),
        ("#" * 2**21, "1 MB at most"),
    ],
    ids=lambda value: value[-30:],
)
def test_an_error_names_the_place_and_the_cause(load, text, message):
    with pytest.raises(PlanError, match=f"plan.yaml.*{re.escape(message)}"):
        load(text)


def test_a_plan_in_a_legacy_encoding_says_so(load):
    with pytest.raises(PlanError, match="save the plan as UTF-8"):
        load(PLAN + "# Größe\n", "cp1252")


def test_the_stored_form_reads_back_equal_and_holds_no_signature():
    plan = load_plan(ROOT / "data" / "plan.yaml")
    signed = plan.model_copy(update={"source": "https://shop.example/export.csv?token=secret"})

    assert from_stored_form(stored_form(plan), "plan.yaml").model_dump() == plan.model_dump()
    assert "secret" not in str(stored_form(signed))


def test_a_folder_of_plans_leaves_out_dagsters_files(tmp_path):
    for name in ("b.YML", "a.yaml", "dagster.yaml", "workspace.yaml", "catalog.csv"):
        (tmp_path / name).touch()

    assert [file.name for file in plan_files(tmp_path)] == ["a.yaml", "b.YML"]
