"""init, check and import."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from video_pipeline.cli.common import (
    AsJson,
    Exit,
    KeepExisting,
    PlanFile,
    SourceOption,
    finish,
    open_pipeline,
    plan_and_pipeline,
    print_json,
)

if TYPE_CHECKING:
    from video_pipeline.imports.report import ImportReport

ReportFile = Annotated[Path | None, typer.Option("--report", metavar="FILE", help="Write the findings as CSV.")]


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Write a sample shop with a working plan."""
    from shlex import quote

    from video_pipeline.sample_project import write_sample

    plan = write_sample(folder).relative_to(folder)
    print(f"Wrote a sample shop. It needs no key and costs nothing:\n\n  cd {quote(str(folder))}")
    print(f"  video-pipeline run {plan}\n  video-pipeline ui")


def check(
    plan: PlanFile,
    source: SourceOption = None,
    offline: Annotated[bool, typer.Option("--offline", help="Fetch no pictures.")] = False,
    match: Annotated[
        Path | None, typer.Option("--match", metavar="FILE", help="Compare the feeds' ids with a platform's export.")
    ] = None,
    report_file: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Show what an import would find, make and cost. Changes nothing."""
    from video_pipeline.plan.loading import load_plan

    loaded = load_plan(plan)
    from video_pipeline.imports.importing import check_catalog

    with open_pipeline() as pipeline:
        _present(check_catalog(pipeline, loaded, source, offline=offline, match=match), None, report_file, as_json)


def import_(
    plan: PlanFile,
    source: SourceOption = None,
    keep_existing: KeepExisting = False,
    prepare: Annotated[bool, typer.Option("--prepare", help="Make the videos, but do not publish them.")] = False,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="With --prepare: use the prices at this time.")
    ] = None,
    report_file: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Read the catalog and queue its jobs. A worker or Dagster then makes the videos."""
    from video_pipeline.operations.acting import this_person
    from video_pipeline.storage.keys import report_key

    if as_of and not prepare:
        raise typer.BadParameter("it needs --prepare, as only today's prices may be published", param_hint="--as-of")
    with plan_and_pipeline(plan) as (loaded, pipeline):
        from video_pipeline.imports.importing import Preparation, import_catalog

        preparation = Preparation(as_of) if prepare else None
        report = import_catalog(
            pipeline, loaded, this_person(), source, preparation=preparation, keep_existing=keep_existing
        )
        report_uri = pipeline.store.uri(report_key(report.import_id or 0))
    _present(report, report_uri, report_file, as_json)


def exit_status(report: "ImportReport") -> Exit:
    return Exit.FAILED if report.status == "rejected" else Exit.AWAITING if report.awaits_person else Exit.DONE


def _present(report: "ImportReport", report_uri: str | None, report_file: Path | None, as_json: bool) -> NoReturn:
    from video_pipeline.cli.import_view import print_report
    from video_pipeline.imports.report import findings_csv

    if report_file:
        report_file.write_bytes(findings_csv(report.findings))
    if as_json:
        print_json(report.as_json() | {"report": report_uri})
    else:
        print_report(report, str(report_file) if report_file else report_uri)
    finish(exit_status(report))
