import os

# Before any import that reads them: no test may reach a real account, or find a developer's own state.
for name in [name for name in os.environ if name.startswith(("VIDEO_PIPELINE_", "DAGSTER_", "AWS_"))]:
    del os.environ[name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    DAGSTER_DISABLE_TELEMETRY="true",
)
