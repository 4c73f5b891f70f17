import os
import subprocess
import sys

import pytest

from video_pipeline.errors import PipelineError
from video_pipeline.providers.registry import ENTRY_POINT_GROUP, provider_class, provider_names


def python(code, env=None):
    command = [sys.executable, "-c", f"from video_pipeline.providers.registry import *\n{code}"]
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True, check=True).stdout


@pytest.fixture
def install(tmp_path, monkeypatch):
    def entry_point(line):
        folder = tmp_path / "plugin-1.0.dist-info"
        folder.mkdir()
        (folder / "entry_points.txt").write_text(f"[{ENTRY_POINT_GROUP}]\n{line}\n")
        monkeypatch.syspath_prepend(tmp_path)
        provider_class.cache_clear()

    return entry_point


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(PipelineError, match="Did you mean `replicate`"):
        provider_class("Replicat")


@pytest.mark.parametrize("name", ["replaying"])
def test_another_process_finds_a_plug_in_by_its_entry_point(sim):
    assert python("print(provider_names()[-1], provider_class('replaying').recovery)", sim.env).split() == [
        "replaying",
        "key_replay",
    ]


def test_listing_names_imports_no_adapter():
    assert python("import sys; provider_names(); print({'requests', 'PIL', 'av'} & sys.modules.keys())") == "set()\n"


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("not_installed:Adapter", "could not be loaded"),
        ("json:JSONDecoder", "must be a Provider class"),
        ("video_pipeline.providers.local:Local", "whose `name` is `broken`"),
    ],
)
def test_a_broken_plug_in_explains_itself_and_spares_the_others(install, target, words):
    install(f"broken = {target}")
    with pytest.raises(PipelineError, match=words):
        provider_class("broken")
    assert provider_class("atlas").name == "atlas"


def test_a_plug_in_cannot_take_over_a_built_in_name(install):
    install("atlas = json:JSONDecoder")
    assert provider_class("atlas").name == "atlas"
    assert provider_names().count("atlas") == 1
