"""A client's steps with jobs, and samples of work."""

import io

import numpy as np

from harness import run, wait_until

RUNNERS = 4  # jobs that a daemon runs at once
SMALL = {"width": 64, "height": 48, "iterations": 200}
ENDLESS = {"re": 0, "im": 0, "span": 0.01, "width": 64, "height": 64, "iterations": 10 ** 12,
           "shortcuts": "off"}


def counts_of_size(kilobytes):
    """A render whose result is a little over this size."""
    return {"format": "npy", "width": 128, "height": kilobytes, "iterations": 20}


def npy_of(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def submit(daemon, operation="render", body=None, **params):
    """The new job's path."""
    reply = daemon.post(f"/v1/jobs/{operation}", body, **params)
    assert reply.status == 202, reply.body
    return reply.headers["Location"]


def state_of(daemon, job):
    return daemon.get(job).ok().json()["state"]


def start_of(daemon, job):
    wait_until(lambda: state_of(daemon, job) == "running")


def finish(daemon, job):
    """The job's description once it has ended."""
    for _ in range(6):
        described = daemon.get(job, wait=50).ok().json()
        if described["state"] not in ("queued", "running"):
            return described
    raise AssertionError(f"it never ended: {described}")


def result_of(daemon, job):
    described = finish(daemon, job)
    assert described["state"] == "done", described
    return daemon.get(f"{job}/result").ok()


def all_jobs(daemon, limit=1000):
    page = daemon.get("/v1/jobs", limit=limit).ok().json()
    jobs = page["jobs"]
    while page["next"]:
        page = daemon.get("/v1/jobs", limit=limit, after=page["next"]).ok().json()
        jobs += page["jobs"]
    return jobs


def stored_files(daemon):
    """Such as 'results/ID', for each file that belongs to a job."""
    state = daemon.folder / "state"
    return {str(path.relative_to(state)) for path in state.glob("*/*")}


def id_of(job):
    return job.rpartition("/")[2]


def refusal_to_serve(state):
    done = run("serve", "--listen=127.0.0.1:0", "--devices=cpu", f"--state-dir={state}")
    assert done.returncode == 1 and str(state) in done.stderr.decode()
    return done.stderr.decode()
