import itertools
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from facetool import FacetoolError, Job
from facetool.errors import CancelledError
from facetool.extraction.request import Request
from facetool.extraction.workers import run_in_order


def numbered(count=None):
    return (Request(Path(str(n)), data=b"") for n in itertools.islice(itertools.count(), count))


def test_an_endless_source_is_answered_in_order_and_drawn_on_only_a_little_ahead():
    source = numbered()
    results = run_in_order(lambda batch: [(it.path, os.getpid()) for it in batch], source, Job())
    paths, processes = zip(*itertools.islice(results, 3000), strict=True)
    results.close()
    assert paths == tuple(it.path for it in numbered(3000))
    assert int(next(source).path.name) <= 3000 + 500 + 64 * os.cpu_count()
    assert os.getpid() not in processes
    assert not any(map(psutil.pid_exists, set(processes)))


def test_cancelling_does_not_wait_for_a_slow_file():
    job = Job()
    job.cancel()
    with pytest.raises(CancelledError):
        next(run_in_order(lambda _: __import__("time").sleep(3600), numbered(), job))


def test_a_worker_that_dies_gives_a_message():
    with pytest.raises(FacetoolError, match="worker process died"):
        next(run_in_order(lambda _: os._exit(1), numbered(), Job()))


def test_a_script_needs_no_main_guard_and_its_workers_end_when_it_is_killed(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, pathlib, facetool\n"
        "from facetool.extraction import request, workers\n"
        "requests = [request.Request(pathlib.Path(), data=b'')] * 999\n"
        "results = workers.run_in_order(lambda _: [os.getpid()], requests, facetool.Job())\n"
        "print(next(results), flush=True)\n"
        "input()\n"
    )
    command = [sys.executable, tmp_path / "script.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as script:
        assert int(script.stdout.readline()) != script.pid
        script.kill()
        script.wait()
        script.communicate(timeout=60)  # The output ends only when every worker has let go of it.


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_job_on_another_thread_is_not_disturbed_when_one_is_stopped():
    def start():
        return run_in_order(lambda batch: [it.path for it in batch], numbered(2000), Job())

    with ThreadPoolExecutor(1) as thread:
        kept, stopped = start(), start()
        first = thread.submit(next, kept).result()
        next(stopped)
        stopped.close()
        assert [first, *thread.submit(list, kept).result()] == [it.path for it in numbered(2000)]


def test_a_middling_job_shares_threads_that_each_keep_blas_to_one(monkeypatch):
    monkeypatch.setattr("facetool.extraction.workers.CORES", 2)
    both = threading.Barrier(2, timeout=30)

    def blas_threads():
        return max(it["num_threads"] for it in threadpool_info() if it["user_api"] == "blas")

    def work(batch):
        if batch[0].path.name in ("0", "8"):
            both.wait()
        return [(it.path, blas_threads()) for it in batch]

    with threadpool_limits(2, "blas"):
        earlier, later = (
            run_in_order(work, numbered(40), Job()),
            run_in_order(list, numbered(2), Job()),
        )
        first, _ = next(earlier), next(later)
        assert [first, *earlier] == [(it.path, 1) for it in numbered(40)]
        assert blas_threads() == 1
        later.close()
        assert blas_threads() == 2


def test_a_small_job_stays_in_this_process_and_a_search_does_not_import_joblib(enrolled, photos):
    assert set(run_in_order(lambda _: [os.getpid()], numbered(100), Job())) == {os.getpid()}
    enrolled.search(photos["probe"])
    code = (
        "import sys, facetool; facetool.Workspace(sys.argv[1]).search(sys.argv[2]);"
        "sys.exit('joblib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, enrolled.folder, photos["probe"]], check=True)
