"""Dagster wiring. The queue is the truth; Dagster schedules its work and shows it."""
