# Build from the top of the checkout: docker build --file deploy/Dockerfile --tag video-pipeline .
FROM python:3.12-slim

# Pillow needs FriBiDi to set Arabic, Hebrew and Indic captions.
RUN apt-get update && apt-get install --yes --no-install-recommends libfribidi0 && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir --constraint /src/requirements.txt '/src[celery]' && rm -rf /src

RUN useradd --create-home pipeline
USER pipeline
WORKDIR /home/pipeline
COPY --chown=pipeline deploy/dagster.yaml deploy/celery.yaml workspace.yaml ./
COPY --chown=pipeline data ./data
ENV DAGSTER_HOME=/home/pipeline

CMD ["video-pipeline", "work"]
