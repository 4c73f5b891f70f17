"""The docs say what the code does."""

import re
import shlex

import dagster as dg
import pytest
import typer.main
import yaml

from video_pipeline.cli.main import app
from video_pipeline.imports.compiling import compile_plan
from video_pipeline.plan import model
from video_pipeline.plan.loading import load_plan
from video_pipeline.settings import PREFIX, Settings
from video_pipeline_tests.support.processes import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SECTIONS = {
    "Top level": model.Plan,
    "A market": model.Market,
    "A template": model.Template,
    "A fallback": model.Fallback,
    "A scene": model.Scene,
    "Captions": model.Captions,
    "A query": model.Query,
    "An upstream asset": model.UpstreamAsset,
    "Signing": model.Signing,
    "Provider options": model.ProviderOptions,
    "Budget": model.Budget,
    "Holds": model.Holds,
    "Selection": model.Selection,
    "Destinations": model.Destinations,
    "A feed's choice": model.VideoChoice,
    "The cut for pages": model.PageCut,
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def reference(heading):
    """The first two cells of each row of that section's table."""
    section = (ROOT / "docs" / "plan.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^\| `(\w+)` \|(.*?)\|", section, re.MULTILINE))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_reference_has_a_section_for_every_part_of_a_plan():
    assert set(SECTIONS.values()) == {
        each for each in model.Section.__subclasses__() if each.__module__ == model.__name__
    }


@pytest.mark.parametrize(("heading", "section"), SECTIONS.items())
def test_the_reference_lists_every_key_with_its_default(heading, section):
    documented = reference(heading)

    assert set(documented) == set(section.model_fields)
    for name, cell in documented.items():
        if stated := re.fullmatch(r' `"?(.*?)"?` ', cell):
            assert stated[1].lower() == str(section.model_fields[name].default).lower(), name


def test_the_reference_lists_every_setting():
    assert set(reference("Settings")) == {PREFIX + name.upper() for name in Settings.model_fields}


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
        r"(?:^|`|bin/)video-pipeline ([a-z][^`#\n|]*)",
        "\n".join(re.findall(r"`[^`]+`", page.read_text())),
        re.MULTILINE,
    ):
        name, *words = shlex.split(line.rstrip("\\"))
        command = commands[name].commands[words[0]] if name == "db" else commands[name]
        options = {option for parameter in command.params for option in parameter.opts}
        assert {word.strip("[]") for word in words if word.lstrip("[").startswith("--")} <= options | {"--help"}, line


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.filterwarnings("ignore::dagster.BetaWarning")
def test_the_dagster_examples_load(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("LEDGER_URL", "postgresql://unused")
    page, names = ROOT / "docs" / "dagster.md", {}

    exec(blocks(page, "python")[0], names)

    dg.Definitions.validate_loadable(names["defs"])
    assert dg.validate_run_config(
        names["defs"].resolve_job_def("resolve_video_jobs"), yaml.safe_load(blocks(page, "yaml")[0])
    )
