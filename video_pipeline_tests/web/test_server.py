"""Who is served, and what."""

import re
import signal
import subprocess
import sys
from functools import partial
from unittest import mock

import psutil
import pytest

from video_pipeline.delivery import withdrawing
from video_pipeline.errors import StorageError
from video_pipeline.hashing import sha256
from video_pipeline_tests.support.processes import free_ports, wait_until
from video_pipeline_tests.support.shop import Shop
from video_pipeline_tests.web.serving import VIDEO, change_clip, fill_backlog, new_session, review_link, serving


def approval(shop):
    job = shop.jobs()[0]
    seen = {"key": job.key, "state": "review", "clip_id": job.clip_id, "sha256": sha256(VIDEO)}
    return {"verdict": "approve", "items": [seen], "reviewer": "Ada"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("review"))
    fill_backlog(shop)
    with review_link(shop) as link, new_session() as session:
        session.get(link)
        yield shop, link.partition("/?")[0], session
    shop.close()


def test_without_the_token_nothing_is_served(served):
    shop, origin, session = served
    job = shop.jobs()[0]
    files = ("static/review.js", "clips/1.mp4", f"pictures/{job.request['image_sha256']}.jpg", "reports/1.csv")
    assert origin.startswith("http://127.0.0.1:")

    with new_session() as stranger:
        for path in ("", "review", "videos", f"videos/{job.key}", *files):
            assert session.get(f"{origin}/{path}").status_code == 200
            assert stranger.get(f"{origin}/{path}").status_code == 401
            assert stranger.get(f"{origin}/{path}?token=wröng").status_code == 401
        for action in ("decisions", "undo", "cures"):
            reply = stranger.post(f"{origin}/api/{action}", json=approval(shop), headers={"Origin": origin})
            assert reply.status_code == 401
    assert shop.states() == {"review": 2}


def test_another_host_name_or_origin_is_refused_and_a_link_leads_only_to_the_pages(served):
    shop, origin, session = served
    cookies = session.cookies.get_dict()

    assert session.get(origin, headers={"Host": "other.example"}, cookies=cookies).status_code == 403
    for headers in ({}, {"Origin": "https://other.example"}, {"Origin": "http://127.0.0.1:1"}):
        assert session.post(f"{origin}/api/decisions", json=approval(shop), headers=headers).status_code == 403
    assert shop.states() == {"review": 2}
    assert session.get(origin).headers["Content-Security-Policy"].startswith("default-src 'none'")
    [token] = cookies.values()
    reply = session.get(f"{origin}//videos?token={token}&search=a", allow_redirects=False)
    assert reply.headers["Location"] == "/videos?search=a"


def test_bad_input_is_explained_in_plain_words(served):
    shop, origin, session = served

    for change, words in (
        ({"reviewer": " "}, "Type your name, in at most 80 characters."),
        ({"verdict": "reject"}, "a rejection needs a reason"),
        ({"reason": "x" * 501}, "A reason is one line of at most 500 characters."),
    ):
        reply = session.post(f"{origin}/api/decisions", json=approval(shop) | change, headers={"Origin": origin})
        assert (reply.status_code, reply.text) == (400, words)
    for path in ("review?page=0", "videos?stage=nonsense", "videos?search=%00"):
        reply = session.get(f"{origin}/{path}", headers={"Accept": "text/html"})
        assert reply.status_code == 400 and "This cannot be shown" in reply.text and "Input should" not in reply.text
    missing = ("clips/3.mp4", f"clips/{10**30}.mp4", "pictures/x.jpg", f"pictures/{'0' * 64}.jpg", "reports/9.csv")
    for path in (*missing, "videos/nothing", "videos/%00", f"ads/{shop.jobs()[0].key}.mp4"):
        assert session.get(f"{origin}/{path}").status_code == 404
    assert "Choose another --port" in shop.cli("review", "--port", origin.rpartition(":")[2], expect=1)


def test_a_missing_file_is_not_approved_and_a_decision_says_so_if_the_feeds_could_not_follow(sqlite_shop):
    shop = fill_backlog(sqlite_shop.stock(1))

    with serving(shop) as origin, new_session() as session:
        session.get(f"{origin}/?token=secret")

        def approve():
            return session.post(f"{origin}/api/decisions", json=approval(shop), headers={"Origin": origin})

        change_clip(shop, 1, object_key="clips/lost.mp4")
        assert "file is missing" in approve().text and shop.states() == {"review": 1}
        change_clip(shop, 1, object_key="clips/one.mp4")
        with mock.patch.object(withdrawing, "was_exported", side_effect=StorageError("the disk is full")):
            reply = approve().json()

    assert reply["results"][0]["is_done"] and reply["warning"].startswith("Saved, but the feeds of shop could not")


def test_a_decision_can_be_undone_after_the_server_has_restarted(sqlite_shop):
    shop = fill_backlog(sqlite_shop.stock(1))

    with serving(shop) as origin, new_session() as session:
        session.get(f"{origin}/?token=secret")
        session.post(f"{origin}/api/decisions", json=approval(shop), headers={"Origin": origin})
    assert shop.states() == {"complete": 1}
    with serving(shop) as origin, new_session() as session:
        [decision_id] = re.findall(r'data-undo="(\w+)"', session.get(f"{origin}/review?token=secret").text)
        session.post(f"{origin}/api/undo", json={"items": [decision_id], "reviewer": "Ben"}, headers={"Origin": origin})

    assert shop.states() == {"review": 1}


def test_a_clip_on_s3_is_fetched_once_and_leaves_no_file(sqlite_shop, postgres, s3):
    shop = sqlite_shop.stock(1)
    shop.env.update(VIDEO_PIPELINE_DATABASE_URL=postgres.new_database(), VIDEO_PIPELINE_STORAGE=s3.new_storage())

    with serving(fill_backlog(shop)) as origin, new_session() as session:
        for start in (100, 300):
            reply = session.get(f"{origin}/clips/1.mp4?token=secret", headers={"Range": f"bytes={start}-{start + 99}"})
            assert (reply.status_code, reply.content) == (206, VIDEO[start : start + 100])
        assert len(list((shop.folder / "home/tmp").iterdir())) == 1

    assert not list((shop.folder / "home/tmp").iterdir())


@pytest.mark.e2e
def test_ui_serves_the_pages_beside_dagster_and_they_end_with_it(sqlite_shop):
    sqlite_shop.save()
    port, pages_port = free_ports(2)

    as_in_a_scripts_background = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    command = ("ui", "--port", port, "--pages-port", pages_port)

    with sqlite_shop.spawn(*command, stdout=subprocess.PIPE, preexec_fn=as_in_a_scripts_background) as process:
        dagster = psutil.Process(process.pid)
        try:
            link = next(line for line in process.stdout if line.startswith("Review at")).split()[-1]
            [pages] = [child for child in dagster.children() if "review" in child.cmdline()]
            with new_session() as session:
                assert "Nothing has been imported yet" in session.get(link).text
            assert dagster.environ()["VIDEO_PIPELINE_PAGES_URL"] == f"http://127.0.0.1:{pages_port}"
        finally:
            process.terminate()
            process.wait(60)

    wait_until(lambda: not pages.is_running() or pages.status() == psutil.STATUS_ZOMBIE)


def test_the_pages_load_neither_dagster_nor_pandas():
    probe = "import sys, video_pipeline.cli.main, video_pipeline.web.server; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()

    assert "starlette" in loaded and not {"dagster", "pandas"}.intersection(loaded)
