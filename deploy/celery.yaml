# For `dagster-celery worker start --app dagster_celery.app --config-yaml celery.yaml`.
execution:
  config:
    broker:
      env: CELERY_BROKER_URL
    backend:
      env: CELERY_BROKER_URL
