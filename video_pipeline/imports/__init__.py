"""An import: a catalog file and a plan become snapshots and video jobs, whole or not at all."""
