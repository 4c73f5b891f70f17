"""The inside of a child process: `python -m benchmarks.harness.child REPORT MODULE:FUNCTION ARGUMENTS_AS_JSON`."""

import json
import pkgutil
import sys
import time
from pathlib import Path

from benchmarks.harness.meters import peak_megabytes


def command(arguments):
    """The `video-pipeline` command, and what it used."""
    from video_pipeline.cli.main import main

    sys.argv = ["video-pipeline", *arguments]
    try:
        main()
    except SystemExit as ending:
        if ending.code:
            raise
    loaded = {name: name in sys.modules for name in ("dagster", "pandas")}
    return {"cpu": time.process_time(), "peak_mb": peak_megabytes(), **loaded}


if __name__ == "__main__":
    report, function, arguments = sys.argv[1:]
    Path(report).write_text(json.dumps(pkgutil.resolve_name(function)(**json.loads(arguments))))
