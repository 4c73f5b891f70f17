"""The same job for the peers that run on asyncio."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import aiohttp

from benchmarks.contenders.job import Job
from video_pipeline.providers.atlas import Atlas
from video_pipeline.providers.http_provider import picture_for


@asynccontextmanager
async def open_job(assignment):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(assignment.tuning["threads"]))
    job = Job(assignment)
    if assignment.tuning["http"] == "requests":
        yield _InThreads(job)
    else:
        async with aiohttp.ClientSession(raise_for_status=True) as session:
            yield _OnAiohttp(job, session)


class _InThreads:
    def __init__(self, job):
        self._job = job

    async def submit(self, payload):
        return await asyncio.to_thread(self._job.submit, payload)

    async def collect(self, payload, remote_id):
        await asyncio.to_thread(self._job.collect, payload, remote_id)


class _OnAiohttp:
    """The bare calls, without an adapter's checks on hosts, sizes and replies."""

    def __init__(self, job, session):
        self._job, self._session = job, session
        self._headers = {"Authorization": f"Bearer {os.environ[Atlas.key_variable]}"}

    async def submit(self, payload):
        # All jobs share one picture, whose fitting is cached, so this does not hold up the loop.
        picture, form = picture_for(self._job.order(payload)), aiohttp.FormData()
        form.add_field("file", picture.jpeg, filename=picture.name, content_type="image/jpeg")
        upload = await self._call("POST", "uploadMedia", data=form)
        inputs = {"prompt": payload["prompt"], "duration": payload["seconds"], "image": upload["download_url"]}
        return (await self._call("POST", "generateVideo", json={"model": payload["model"], **inputs}))["id"]

    async def collect(self, payload, remote_id):
        while (remote := await self._call("GET", f"prediction/{remote_id}"))["status"] == "processing":
            await asyncio.sleep(self._job.options.poll_seconds)
        async with self._session.get(remote["outputs"][0]) as reply:
            video = await reply.read()
        await asyncio.to_thread(self._job.keep, payload, lambda path: path.write_bytes(video))

    async def _call(self, method, path, **body):
        url = f"{self._job.options.base_url}/model/{path}"
        async with self._session.request(method, url, headers=self._headers, **body) as reply:
            return (await reply.json())["data"]
