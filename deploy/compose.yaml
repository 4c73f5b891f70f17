# docker compose --file deploy/compose.yaml up, with the variables below in the environment.
x-pipeline: &pipeline
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    VIDEO_PIPELINE_DATABASE_URL: postgresql://postgres:${POSTGRES_PASSWORD:?}@postgres/postgres
    DAGSTER_POSTGRES_URL: postgresql+psycopg2://postgres:${POSTGRES_PASSWORD:?}@postgres/postgres
    CELERY_BROKER_URL: redis://redis:6379/0
    VIDEO_PIPELINE_STORAGE: ${VIDEO_PIPELINE_STORAGE:?s3://bucket/prefix}
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_DEFAULT_REGION:
    ATLASCLOUD_API_KEY:

x-service: &service
  <<: *pipeline
  restart: unless-stopped
  depends_on:
    upgrade: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, --host, localhost], interval: 2s}
  redis:
    image: redis:7
  upgrade:
    <<: *pipeline
    command: sh -c "video-pipeline db upgrade && dagster instance migrate"
    depends_on:
      postgres: {condition: service_healthy}
  webserver:
    <<: *service
    command: dagster-webserver --host 0.0.0.0
    # Dagster has no login, so the port is published on loopback only.
    ports: ["127.0.0.1:3000:3000"]
  daemon:
    <<: *service
    command: dagster-daemon run
  worker:
    <<: *service
    command: dagster-celery worker start --app dagster_celery.app --config-yaml celery.yaml
    deploy: {replicas: 2}

volumes:
  postgres:
