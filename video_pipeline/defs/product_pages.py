"""The `product_pages` asset of a Shopify shop, and the sensor that keeps it current."""

from typing import Any

import dagster as dg

from video_pipeline.defs import runs
from video_pipeline.defs.metadata import text_table
from video_pipeline.defs.names import Names
from video_pipeline.defs.plain import plain
from video_pipeline.defs.resources import PipelineResource
from video_pipeline.delivery.shop_limits import has_due_deliveries
from video_pipeline.delivery.shop_uploads import deliver
from video_pipeline.reports.deliveries import DeliveryOfJob, ShopStatus, latest_deliveries, shop_statuses

_RETRY_SECONDS = 300
_DELIVERIES_SHOWN = 100
_COUNTS = ("shown", "under_way", "failing", "to_remove")
_COLUMNS = ("product_id", "state", "state_since", "file_id", "note")


def product_page_definitions(names: Names) -> dg.Definitions:
    # Apart from the feed, so that hours of uploads never keep a wrong price listed.
    @dg.asset(
        key=names.asset("product_pages"),
        deps=[names.asset("video_feed")],
        group_name=names.group,
        kinds={"shopify"},
        description="The videos on the shop's product pages, if the plan has `destinations.shopify`.",
    )
    def product_pages(
        context: dg.AssetExecutionContext, video_pipeline: PipelineResource
    ) -> dg.MaterializeResult[None]:
        with (
            video_pipeline.open() as pipeline,
            runs.heartbeat(context.instance, context.run.run_id, pipeline.settings.lease_seconds),
        ):
            deliver(pipeline, names.catalog)
            with pipeline.database.read() as tx:
                shops = shop_statuses(tx, names.catalog)
                latest = latest_deliveries(tx, names.catalog, _DELIVERIES_SHOWN)
        for remark in (remark for shop in shops for remark in shop.remarks()):
            context.log.warning(plain(remark))
        return dg.MaterializeResult(metadata=plain(_metadata(shops, latest)))

    job = dg.define_asset_job(
        names.of("delivery"),
        dg.AssetSelection.assets(product_pages),
        description="Uploads and removes the videos on the shop's product pages.",
        executor_def=dg.in_process_executor,
    )

    @dg.sensor(
        name=names.of("delivery_sensor"),
        job=job,
        description="Delivers once an export has left something to upload or remove.",
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def delivery_sensor(context: dg.SensorEvaluationContext, video_pipeline: PipelineResource) -> Any:
        with video_pipeline.open() as pipeline:
            if runs.is_running(context.instance, names, job.name, pipeline.settings.lease_seconds):
                return dg.SkipReason("A delivery is under way.")
            with pipeline.database.read() as tx:
                if not has_due_deliveries(tx, names.catalog):
                    remarks = [remark for shop in shop_statuses(tx, names.catalog) for remark in shop.remarks()]
                    return dg.SkipReason(plain(" ".join(remarks)) or "Nothing is due.")
        broken_for = runs.seconds_since_breakdowns(context.instance, [job.name], in_a_row=2)
        if broken_for is not None and broken_for < _RETRY_SECONDS:
            return dg.SkipReason(f"The last deliveries failed; trying again every {_RETRY_SECONDS // 60} minutes.")
        return dg.RunRequest()

    return dg.Definitions(assets=[product_pages], jobs=[job], sensors=[delivery_sensor])


def _metadata(shops: list[ShopStatus], latest: list[DeliveryOfJob]) -> dict[str, Any]:
    metadata: dict[str, Any] = {name: sum(getattr(shop, name) for shop in shops) for name in _COUNTS}
    if remarks := [remark for shop in shops for remark in shop.remarks()]:
        metadata["why"] = "\n".join(remarks)
    rows = [{name: str(getattr(each, name) or "") for name in _COLUMNS} for each in latest]
    return metadata | {"latest_deliveries": text_table(rows, _COLUMNS)}
