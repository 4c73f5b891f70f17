"""The Dagster instance that belongs to this state."""

import os
from pathlib import Path

from video_pipeline.sample_project import sample_file
from video_pipeline.settings import Settings


def dagster_environment(settings: Settings) -> dict[str, str]:
    """The variables that point Dagster at its home. Unless DAGSTER_HOME is set, that is made and configured here."""
    home = os.environ.get("DAGSTER_HOME")
    if not home:
        folder = settings.home.expanduser().absolute() / "dagster"
        folder.mkdir(parents=True, exist_ok=True)
        config, own = folder / "dagster.yaml", Path("dagster.yaml")
        if own.is_file() or not config.exists():
            config.write_bytes((own if own.is_file() else sample_file("dagster.yaml")).read_bytes())
        home = str(folder)
    return {"DAGSTER_HOME": str(Path(home).expanduser().absolute()), "DAGSTER_DISABLE_TELEMETRY": "true"}
