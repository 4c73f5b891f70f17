import re
from pathlib import Path

import yaml

from video_pipeline.plan.model import Template
from video_pipeline.providers.models import Fields, parse_fields
from video_pipeline.providers.registry import provider_class, provider_names
from video_pipeline_tests.simulator.replaying import PLUGIN_FOLDER

DOCS = Path(__file__).parents[2] / "docs"
PROVIDERS = (DOCS / "reference" / "providers.md").read_text()


def test_the_example_adapter_is_the_one_that_the_suite_runs():
    assert (PLUGIN_FOLDER / "example_provider.py").read_text() in (DOCS / "how-to" / "write-an-adapter.md").read_text()


def test_every_key_variable_and_key_of_fields_is_documented():
    variables = filter(None, (provider_class(name).key_variable for name in provider_names()))
    assert [word for word in [*variables, *Fields.model_fields] if f"| `{word}` |" not in PROVIDERS] == []


def test_the_example_templates_name_a_known_model_or_its_fields():
    examples = re.findall(r"```yaml\n(.*?)```", (DOCS / "how-to" / "buy-clips.md").read_text(), re.DOTALL)
    assert examples
    for example in examples:
        [stated] = yaml.safe_load(example)["templates"].values()
        template = Template(**stated)
        known = [model.model for model in provider_class(template.provider).known_models()]
        assert template.model in known or template.seconds in parse_fields(template.fields).allowed_seconds
