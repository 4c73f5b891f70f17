"""A pool of threads that remembers nothing: the limit for any queue that uses our adapter."""

from concurrent.futures import ThreadPoolExecutor

from benchmarks.contenders.job import Job, payloads


def enqueue(assignment):
    pass


def work(assignment):
    job = Job(assignment)
    with ThreadPoolExecutor(assignment.tuning["threads"]) as pool:
        list(pool.map(lambda payload: job.collect(payload, job.submit(payload)), payloads(assignment)))
