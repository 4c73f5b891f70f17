"""A throwaway S3 server on loopback: SeaweedFS."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from video_pipeline_tests.support.processes import find_program, free_ports, wait_until

_KEY = "testing"


class S3Server:
    def __enter__(self):
        weed = find_program("weed", "seaweedfs from conda-forge")
        self._folder = Path(tempfile.mkdtemp(prefix="video-pipeline-s3-"))
        identity = {"name": "tests", "credentials": [{"accessKey": _KEY, "secretKey": _KEY}], "actions": ["Admin"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        names = [f"{part}.port{grpc}" for part in ("s3", "master", "volume", "filer") for grpc in ("", ".grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        options = {
            **ports,
            "dir": self._folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3.config": self._folder / "s3.json",
            "s3.port.iceberg": 0,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 64,
            "volume.minFreeSpace": 0,
        }
        command = [weed, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
        self._process = subprocess.Popen(
            command, cwd=self._folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self.url = f"http://127.0.0.1:{ports['s3.port']}"
        self.env = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": _KEY,
            "AWS_SECRET_ACCESS_KEY": _KEY,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        once = Config(retries={"total_max_attempts": 1})
        self.client = boto3.client(
            "s3", "us-east-1", endpoint_url=self.url, aws_access_key_id=_KEY, aws_secret_access_key=_KEY, config=once
        )
        try:
            wait_until(self._takes_writes, every=0.2)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)

    def new_storage(self):
        """An s3:// prefix with nothing under it."""
        return f"s3://videos/{uuid4().hex}"

    def _takes_writes(self):
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket="videos")
            self.client.put_object(Bucket="videos", Key="ready", Body=bytes(4096))
        except (BotoCoreError, ClientError):
            return False
        return True
