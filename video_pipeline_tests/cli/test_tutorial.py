"""The tutorial's commands, run as written from a built package outside the checkout, print what it shows."""

import os
import re
import subprocess
import sys

import pytest

from video_pipeline.settings import PREFIX
from video_pipeline_tests.support.processes import ROOT

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text()


def steps(text):
    """Each command of the console blocks, with the output shown under it."""
    transcript = "".join(re.findall(r"```console\n(.*?)```", text, re.DOTALL))
    return [step.partition("\n")[::2] for step in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]]


def shows(printed, shown):
    """`...` stands for any text, and the end may be left out."""
    return re.match(".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown))), printed, re.DOTALL)


@pytest.fixture
def installed(tmp_path):
    """The environment of a user who has installed the package."""
    site = tmp_path / "site"
    install = ["uv", "pip", "install", "--quiet", "--python", sys.executable, "--no-deps", "--target", site, ROOT]
    subprocess.run([sys.executable, "-m", *install], check=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith((PREFIX, "DAGSTER_HOME"))}
    env |= {"PYTHONPATH": str(site), "PATH": f"{site / 'bin'}{os.pathsep}{env['PATH']}"}
    where = [sys.executable, "-c", "import video_pipeline; print(video_pipeline.__file__)"]
    assert subprocess.check_output(where, cwd=tmp_path, env=env, text=True).startswith(str(site))
    return env


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(TUTORIAL[: TUTORIAL.index("\n## 5. ")], id="up to the trial"),
        pytest.param(TUTORIAL, id="whole", marks=pytest.mark.e2e),
    ],
)
def test_the_tutorial_works_as_written(text, installed, tmp_path):
    folder = tmp_path

    for command, shown in steps(text):
        if command.startswith("cd "):
            folder /= command.removeprefix("cd ")
            continue
        done = subprocess.run(command, shell=True, cwd=folder, env=installed, capture_output=True, text=True)
        assert done.returncode == 0 and shows(done.stdout, shown), f"{command}\n{done.stdout}{done.stderr}"

    assert (folder / "workspace.yaml").is_file()
    assert len(list(folder.glob(".video-pipeline/objects/videos/*/*.mp4"))) >= 12
