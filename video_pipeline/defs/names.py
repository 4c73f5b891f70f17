"""What one catalog's assets, jobs and partitions are called."""

from dataclasses import dataclass

import dagster as dg


@dataclass(frozen=True)
class Names:
    catalog: str

    def asset(self, name: str) -> dg.AssetKey:
        return dg.AssetKey([self.catalog, name])

    def of(self, name: str) -> str:
        """For a job, op, sensor or schedule, whose names allow no hyphen."""
        return f"{self.group}_{name}"

    @property
    def group(self) -> str:
        return self.catalog.replace("-", "_")

    @property
    def partitions_name(self) -> str:
        return f"{self.catalog}_video_jobs"

    @property
    def partitions(self) -> dg.DynamicPartitionsDefinition:
        return dg.DynamicPartitionsDefinition(name=self.partitions_name)
