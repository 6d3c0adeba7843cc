"""Reads a job from the channel and does it."""

from __future__ import annotations

import gc
import os
import traceback

from . import channel
from .channel import Json
from .project import Project
from .suite import Listener, run_suite


def listener_for(job: Json, project: Project) -> Listener:
    # Each mode imports only its own modules: start-up time is most of a repair.
    if job["mode"] == "worker":
        from .worker import Worker

        return Worker(job, project)
    if job["mode"] == "judge":
        from .judge import Judge

        return Judge(job, project)
    from .report import Reporter

    return Reporter(job, project)


def import_the_runner(job: Json) -> None:
    """None of it is garbage, so the collector is kept off it, now and later."""
    if job["runner"] == "pytest":
        was_on = gc.isenabled()
        gc.disable()
        from .pytest_runner import preload

        preload()
        gc.freeze()
        if was_on:
            gc.enable()


def run(job: Json, project: Project, *, has_the_runner: bool = False) -> None:
    try:
        if not has_the_runner:
            import_the_runner(job)
        run_suite(job, project, listener_for(job, project))
    except Exception:
        channel.send({"event": "broken", "message": traceback.format_exc()})


def serve_forks(job: Json, project: Project) -> None:
    """Runs each job in a fork that has imported the runner but nothing of the project."""
    import_the_runner(job)
    while (request := channel.receive()) is not None:
        pid = os.fork()
        if pid == 0:
            channel.claim()
            try:
                run(request, project, has_the_runner=True)
            finally:
                os._exit(0)
        os.waitpid(pid, 0)
        channel.send({"event": "exited"})


def wait_as_a_spare(job: Json, project: Project) -> None:
    """The patch comes later, so this process is of use only while it holds nothing of the project."""
    import_the_runner(job)
    if not any(project.modules()):
        channel.send({"event": "ready"})
        if (request := channel.receive()) is not None:
            run(request, project, has_the_runner=True)


def main() -> None:
    channel.claim()
    job = channel.receive()
    if job is not None:
        project = Project(job)
        {"forks": serve_forks, "spare": wait_as_a_spare}.get(job["mode"], run)(job, project)


if __name__ == "__main__":
    main()
