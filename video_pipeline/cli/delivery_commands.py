"""preview, export and costs."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from video_pipeline.cli.common import (
    AsJson,
    CatalogOption,
    Exit,
    PlanFile,
    Skus,
    SourceOption,
    finish,
    open_pipeline,
    print_json,
)
from video_pipeline.errors import PipelineError

_PRODUCTS_PREVIEWED = 2
_DAY = ["%Y-%m-%d"]


def preview(
    plan: PlanFile,
    skus: Skus = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Show N products; 2 by default.")] = None,
    locales: Annotated[
        list[str] | None, typer.Option("--locale", metavar="CODE", help="Only this locale; repeatable.")
    ] = None,
    source: SourceOption = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="JPEG or PNG.")] = Path("preview.jpg"),
    videos: Annotated[Path | None, typer.Option(metavar="DIR", help="Also render the ads into this folder.")] = None,
    as_json: AsJson = False,
) -> None:
    """Draw each scene in each shape on one sheet, with its safe box. Buys nothing."""
    from video_pipeline.plan.loading import load_plan

    if output.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise typer.BadParameter("name a .jpg or .png file", param_hint="--output")
    loaded = load_plan(plan)
    from video_pipeline.cli.delivery_view import print_preview
    from video_pipeline.delivery.preview import preview_plan
    from video_pipeline.imports.importing import Trial
    from video_pipeline.settings import Settings

    chosen = Trial(limit or (None if skus else _PRODUCTS_PREVIEWED), skus or ())
    made = preview_plan(Settings.load(), loaded, chosen, locales or (), source, videos)
    made.sheet.save(output, quality=90)
    if as_json:
        print_json(
            {
                "file": str(output),
                "shown": made.shown,
                "videos": made.videos,
                "rendered": list(map(str, made.rendered)),
                "findings": made.findings,
            }
        )
    else:
        print_preview(made, output)


def export(
    name: Annotated[str | None, typer.Argument(metavar="[PLAN_OR_CATALOG]", help="Every catalog by default.")] = None,
    as_json: AsJson = False,
) -> None:
    """Publish the videos to the feeds and product pages. Uses the plan as it was last imported."""
    from video_pipeline.cli.delivery_view import print_export, print_shops
    from video_pipeline.delivery.export import MISSING, export_catalog
    from video_pipeline.delivery.shop_uploads import deliver
    from video_pipeline.plan.loading import load_plan
    from video_pipeline.queue.catalogs import catalogs_in_force
    from video_pipeline.reports.deliveries import shop_statuses

    # A catalog's name holds neither a dot nor a slash.
    if name and ("." in name or "/" in name):
        name = load_plan(Path(name)).catalog
    with open_pipeline() as pipeline:
        with pipeline.database.read() as tx:
            catalogs = [name] if name else catalogs_in_force(tx)
        if not catalogs:
            raise PipelineError("there is nothing to export; run `video-pipeline import PLAN` first")
        exports = [export_catalog(pipeline, catalog) for catalog in catalogs]
        for each in [] if as_json else exports:
            print_export(each)
        for catalog in catalogs:
            deliver(pipeline, catalog)
        with pipeline.database.read() as tx:
            shops = [shop for catalog in catalogs for shop in shop_statuses(tx, catalog)]
    if as_json:
        print_json({"exports": exports, "shops": shops})
    else:
        print_shops(shops)
    is_short = any(MISSING in each.withheld for each in exports) or any(shop.failing for shop in shops)
    finish(Exit.AWAITING if is_short else Exit.DONE)


def costs(
    by: Annotated[
        Literal["day", "month", "catalog", "import", "template", "model"], typer.Option(help="Group the rows by this.")
    ] = "month",
    since: Annotated[datetime | None, typer.Option(formats=_DAY, metavar="YYYY-MM-DD", help="First UTC day.")] = None,
    until: Annotated[datetime | None, typer.Option(formats=_DAY, metavar="YYYY-MM-DD", help="Last UTC day.")] = None,
    catalog: CatalogOption = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every attempt as CSV, with its remote id.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what was billed, estimated, lost and saved by reuse."""
    from video_pipeline.cli.delivery_view import print_costs
    from video_pipeline.reports import costs as bill

    if as_csv and as_json:
        raise typer.BadParameter("choose --csv or --json, not both")
    if since and until and since > until:
        raise typer.BadParameter("--since must not be later than --until")
    period = bill.Period(since and since.date(), until and until.date(), catalog)
    with open_pipeline() as pipeline, pipeline.database.read() as tx:
        if as_csv:
            print(bill.attempts_csv(tx, period), end="")
        else:
            (print_json if as_json else print_costs)(bill.costs(tx, bill.Grouping(by), period))
