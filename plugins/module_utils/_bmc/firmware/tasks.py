"""What a BMC is working on: Dell's jobs, or else Redfish tasks."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum

from ..dell import Job, read_jobs
from ..documents import Json, dig, last_segment, text
from ..server import Server

# The standard gives a task no type.
_UPDATE_WORDS = re.compile("update|firmware|flash|upload|verify", re.IGNORECASE)
_FLASHED_BUT_NOT_ACTIVE = {"RebootPending", "PendingActivation", "UserIntervention"}


class State(Enum):
    WORKING = "working"
    SCHEDULED = "scheduled"
    ENDED = "ended"
    FAILED = "failed"


@dataclass(frozen=True)
class Task:
    id: str
    is_update: bool
    state: State
    outcome: str
    """Its state and message, in the BMC's words."""


def read_tasks(server: Server) -> list[Task]:
    # An iDRAC forgets its tasks when it restarts, but not its jobs.
    jobs = read_jobs(server)
    if jobs is not None:
        return [_from_job(job) for job in jobs]
    return [_from_task(task) for task in server.members(server.follow(server.root, "Tasks"), "Tasks")]


def is_flashing(server: Server) -> bool:
    return any(task.is_update and task.state is State.WORKING for task in read_tasks(server))


def _from_job(job: Job) -> Task:
    is_update = job.kind in ("FirmwareUpdate", "FirmwareRollback")
    if job.has_failed:
        state = State.FAILED
    elif not job.is_open or job.state in _FLASHED_BUT_NOT_ACTIVE:
        state = State.ENDED
    elif job.is_under_way or (is_update and job.state != "Scheduled"):
        state = State.WORKING
    else:
        state = State.SCHEDULED
    return Task(job.id, is_update, state, f"{job.state}: {job.message}")


def _from_task(task: Json) -> Task:
    word = text(task, "TaskState")
    if word in ("Exception", "Killed", "Cancelled"):
        state = State.FAILED
    elif word == "Completed":
        state = State.FAILED if text(task, "TaskStatus") == "Critical" else State.ENDED
    else:
        state = State.SCHEDULED if word == "Pending" else State.WORKING
    labels = f"{task.get('Name')} {task.get('Description')} {dig(task, 'Payload', 'TargetUri')}"
    messages = task.get("Messages") or [{}]
    complaints = [message for message in messages if dig(message, "Severity") in ("Warning", "Critical")]
    message = text((complaints or messages)[-1], "Message") or "It gives no reason."
    task_id = text(task, "Id") or last_segment(task["@odata.id"])
    return Task(task_id, bool(_UPDATE_WORDS.search(labels)), state, f"{word}: {message}")
