# Dagster on many machines: its storage on Postgres, and its runs on Celery workers.
telemetry:
  enabled: false

storage:
  postgres:
    # Must start with postgresql+psycopg2://; a plain postgresql:// URL fails on the first event.
    postgres_url:
      env: DAGSTER_POSTGRES_URL

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker:
      env: CELERY_BROKER_URL
    backend:
      env: CELERY_BROKER_URL
    default_queue: dagster
