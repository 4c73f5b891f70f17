"""The sample project that `init` writes."""

import shutil
from pathlib import Path

from video_pipeline.errors import PipelineError

_PACKAGE = Path(__file__).parent
# A wheel carries the sample inside the package; a checkout has it at the top.
_ROOT = _PACKAGE / "sample" if (_PACKAGE / "sample").is_dir() else _PACKAGE.parent


def sample_file(name: str) -> Path:
    return _ROOT / name


def write_sample(folder: Path) -> Path:
    """Returns the plan's path. Overwrites nothing."""
    sources = [sample_file("dagster.yaml"), sample_file("workspace.yaml"), *sorted(sample_file("data").rglob("*"))]
    files = {folder / source.relative_to(_ROOT): source for source in sources if source.is_file()}
    for target in filter(Path.exists, files):
        raise PipelineError(f"{target} exists already; name a new or empty folder")
    for target, source in files.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    return folder / "data" / "plan.yaml"
