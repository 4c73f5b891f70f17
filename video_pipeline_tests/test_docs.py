"""The docs say what the code does."""

import re
import shlex
from decimal import Decimal
from pathlib import Path

import dagster as dg
import pytest
import typer.main
import yaml

from video_pipeline.cli.main import app
from video_pipeline.imports.compiling import compile_plan
from video_pipeline.plan import model
from video_pipeline.plan.loading import load_plan
from video_pipeline.settings import PREFIX, Settings
from video_pipeline_tests.cli.command_reference import COMMANDS_PAGE, REWRITE, command_reference
from video_pipeline_tests.support.processes import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
SECTIONS = {
    "Top level": [model.Plan],
    "A market": [model.Market],
    "A template": [model.Template],
    "A fallback": [model.Fallback],
    "A scene": [model.Scene],
    "Captions": [model.Captions],
    "Other sources": [model.Query, model.UpstreamAsset],
    "Signing": [model.Signing],
    "Provider options": [model.ProviderOptions],
    "Budget": [model.Budget],
    "Holds": [model.Holds],
    "Selection": [model.Selection],
    "Destinations": [model.Destinations],
    "A feed's choice": [model.VideoChoice],
    "The cut for pages": [model.PageCut, model.ShopifyPages],
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def assert_lists_each_field_with_its_default(table, fields):
    rows = re.findall(r"^\| (`\w+`(?:, `\w+`)*) \|(.*?)\|", table, re.MULTILINE)
    cells = {name: cell for names, cell in rows for name in re.findall(r"\w+", names)}

    assert set(cells) == set(fields)
    for name, field in fields.items():
        stated = re.fullmatch(r' `"?(.*?)"?` ', cells[name])
        if stated or (field.default and isinstance(field.default, str | int | float | Decimal | Path)):
            assert stated and stated[1].lower() == str(field.default).lower(), name


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def links(page):
    """Each local link's file and anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def test_the_reference_has_a_section_for_every_part_of_a_plan():
    parts = {each for each in vars(model).values() if isinstance(each, type) and issubclass(each, model.Section)}

    assert {part for section in SECTIONS.values() for part in section} == parts - {model.Section}


@pytest.mark.parametrize("heading", SECTIONS)
def test_the_reference_lists_every_key_with_its_default(heading):
    section = (DOCS / "reference" / "plan.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    fields = {name: field for part in SECTIONS[heading] for name, field in part.model_fields.items()}

    assert_lists_each_field_with_its_default(section, fields)


def test_the_reference_lists_every_setting_with_its_default():
    fields = {PREFIX + name.upper(): field for name, field in Settings.model_fields.items()}

    assert_lists_each_field_with_its_default((DOCS / "reference" / "settings.md").read_text(), fields)


def test_the_reference_of_commands_is_their_help():
    assert COMMANDS_PAGE.read_text() == command_reference(), f"run `{REWRITE}`"


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}


@each_page
def test_examples_are_valid_plans_or_parts_of_one(page, tmp_path):
    least = {"catalog": "a", "source": "a.csv", "locales": ["en"], "aspect_ratios": ["9:16"], "templates": {"a": {}}}
    for example in blocks(page, "yaml"):
        stated = yaml.safe_load(example)
        if stated.keys() & model.Plan.model_fields.keys():
            rest = {
                key: value for key, value in (least | {"budget": {"clips_per_day": 1}}).items() if key not in stated
            }
            (file := tmp_path / "plan.yaml").write_text(example + (yaml.safe_dump(rest) if rest else ""))
            plan = load_plan(file)
            if "source" in stated:
                compile_plan(plan)


@each_page
def test_every_command_and_option_exists(page):
    commands = typer.main.get_command(app).commands
    for line in re.findall(
        r"(?:^|`|bin/|\$ )video-pipeline ([a-z][^`#\n|]*)",
        "\n".join(re.findall(r"`[^`]+`", page.read_text())),
        re.MULTILINE,
    ):
        name, *words = shlex.split(line.rstrip("\\"))
        command = commands[name].commands[words[0]] if name == "db" else commands[name]
        options = {option for parameter in command.params for option in parameter.opts}
        assert set(re.findall(r"--[a-z-]+", line)) <= options | {"--help"}, line


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.filterwarnings("ignore::dagster.BetaWarning")
def test_the_dagster_examples_load(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("LEDGER_URL", "postgresql://unused")
    [location] = blocks(DOCS / "how-to" / "run-every-night.md", "python")
    [config] = blocks(DOCS / "how-to" / "fix-parked-jobs.md", "yaml")
    names = {}

    exec(location, names)

    dg.Definitions.validate_loadable(names["defs"])
    assert dg.validate_run_config(names["defs"].resolve_job_def("resolve_video_jobs"), yaml.safe_load(config))
