"""A throwaway Postgres server on loopback."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

import psycopg

from video_pipeline_tests.support.processes import find_program, free_ports


class Postgres:
    def __init__(self, *, durable=False):
        self._bin = find_program("pg_ctl", "postgresql", sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1]).parent
        # Postgres refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._durable = durable
        [self.port] = free_ports(1)

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="video-pipeline-postgres-"))
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = (
            f"-h 127.0.0.1 -p {self.port} -k '' -c fsync={'on' if self._durable else 'off'} -c max_connections=200"
        )
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "server.log", "-o", options)

    def stop(self):
        """As in a crash: no checkpoint, and every connection is cut."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def restart(self):
        self.stop()
        self.start()

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def _run(self, program, *arguments):
        command = [self._bin / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
