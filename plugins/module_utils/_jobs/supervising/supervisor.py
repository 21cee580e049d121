"""Keep a job running: staff it, run it, and after a failure decide whether and where it starts again."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Mapping, Sequence

from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..._core.stored import StoredDocument
from ..checkpoints.formats import Checkpoint
from ..checkpoints.interval import Interval
from ..diagnosis import DIAGNOSIS_VERSION, Diagnosis, Fate, hosts_in_words
from .attempt import Attempt
from .crew import Crew
from .exclusions import Exclusions, exclude
from .keeper import Keeper
from .metrics import Metrics
from .plan import Plan
from .record import FAILED, FINISHED, INTERRUPTED, REQUEUED, Record, UsefulTime
from .staffing import Staffing
from .voice import Voice

_SECONDS_BETWEEN_METRICS = 5
_SECONDS_BETWEEN_RECORDS = 60
_LEAST_SAVE_SECONDS = 1


class Supervisor:
    def __init__(self, plan: Plan, crew: Crew, record: Record, voice: Voice) -> None:
        self._plan, self._crew, self._record, self._voice = plan, crew, record, voice
        self._staffing = Staffing(plan, crew, record.suspects, voice.say)
        has_resumed = any(each.get("checkpoint") for each in record.attempts[record.first_attempt :])
        self._keeper = Keeper(plan.checkpoints, voice.say, has_resumed) if plan.checkpoints else None
        self._useful = UsefulTime(record.useful_seconds)
        self._metrics = Metrics(plan.name, plan.metrics)
        self._attempt: Attempt | None = None
        self._interval: Interval | None = None
        self._exclusions = Exclusions()

    def run(self) -> Record:
        try:
            self._end(*self._keep_running())
        except KeyboardInterrupt:
            self._stop_as_told()
        except (FleetError, OSError) as error:
            self._end(FAILED, str(error))
        finally:
            self._crew.dismiss()
        if self._record.state == REQUEUED:
            try:
                self._crew.allocation.requeue(self._exclusions)
            except FleetError as error:
                self._end(FAILED, f"Slurm has not requeued the job as it was asked to. {error}")
        return self._record

    def _stop_as_told(self) -> None:
        """The record comes first, since Slurm's SIGKILL may not wait for the job."""
        try:
            self._end(INTERRUPTED, "The supervisor was told to stop, and ends the job.")
        finally:
            if self._attempt:
                try:
                    self._attempt.stop(self._plan.patience.stop)
                except KeyboardInterrupt:
                    self._attempt.stop(grace=0)

    def _keep_running(self) -> tuple[str, str]:
        checkpoint = self._checkpoint(before_step=None)
        hosts = self._staffing.first_team()
        if self._keeper:
            self._keeper.start()
        while hosts:
            attempt, diagnosis = self._try(hosts, checkpoint)
            if diagnosis is None:
                if self._keeper:
                    self._keeper.finish()
                return FINISHED, f"The job has finished, with {self._tally()}."
            self._staffing.suspect(diagnosis, attempt.unusable)
            if not diagnosis.retry:
                return FAILED, f"The job is not started again, since it would fail again. {_last_words(diagnosis)}"
            earlier, checkpoint = checkpoint, self._checkpoint(attempt.progress.first_doubtful_step)
            if why := self._why_to_give_up(diagnosis, attempt, _step_of(checkpoint) > _step_of(earlier)):
                return FAILED, f"The job is not started again: {why}. {_last_words(diagnosis)}"
            hosts = self._staffing.next_team(hosts, diagnosis)
        return self._for_lack_of_nodes()

    def _try(self, hosts: Sequence[str], checkpoint: Checkpoint | None) -> tuple[Attempt, Diagnosis | None]:
        plan, record = self._plan, self._record
        entry = {"hosts": list(hosts), "started_at": time.time(), "checkpoint": checkpoint and str(checkpoint.path)}
        record.note_attempt(entry)
        self._save_record()
        directory = plan.directory / f"attempt-{len(record.attempts)}"
        resumed = f"from {checkpoint.path}" if checkpoint else "from the start" if self._keeper else "as it is"
        self._voice.say(f"Attempt {len(record.attempts)}, on {hosts_in_words(hosts)}, {resumed}.")

        attempt = self._attempt = Attempt(plan, self._crew, hosts, directory, self._voice)
        attempt.on_step = lambda step: self._note_step(entry, step)
        if self._keeper:
            attempt.last_save = self._keeper.shelf.last_write
        self._useful.note_restart()
        attempt.start(checkpoint, record.restarts)
        known = self._watch(attempt)
        diagnosis = attempt.examine(known) if known else None
        entry.update(ended_at=time.time(), last_step=attempt.progress.step)
        if diagnosis is None:
            attempt.stop(plan.patience.stop)
            return attempt, None
        entry.update(fate=diagnosis.fate.value, cause=diagnosis.cause.value, summary=diagnosis.summary)
        StoredDocument(plan.directory / f"{directory.name}.json", DIAGNOSIS_VERSION).write(diagnosis.to_dict())
        self._voice.tell(diagnosis)
        return attempt, diagnosis

    def _watch(self, attempt: Attempt) -> Diagnosis | None:
        metrics_are_due, record_is_due = Deadline(0), Deadline(_SECONDS_BETWEEN_RECORDS)
        while not attempt.has_finished:
            if known := attempt.watch():
                return known
            if metrics_are_due.expired:
                self._advise_on_saving(attempt)
                self._write_metrics(is_running=True)
                metrics_are_due = Deadline(_SECONDS_BETWEEN_METRICS)
            # If this node is lost, the requeued job goes on from what was last saved.
            if record_is_due.expired:
                with contextlib.suppress(FleetError):
                    self._save_record()
                record_is_due = Deadline(_SECONDS_BETWEEN_RECORDS)
        return None

    def _note_step(self, entry: dict[str, object], step: int) -> None:
        entry.setdefault("first_step_at", time.time())
        self._useful.note_step(step, time.monotonic())

    def _checkpoint(self, before_step: int | None) -> Checkpoint | None:
        if self._keeper is None:
            return None
        checkpoint = self._keeper.choose(before_step)
        self._useful.forget_from(_step_of(checkpoint) + 1)
        return checkpoint

    def _why_to_give_up(self, diagnosis: Diagnosis, attempt: Attempt, has_saved: bool) -> str | None:
        plan, record = self._plan, self._record
        if diagnosis.fate is Fate.DIVERGED:
            is_the_same = record.diverged_at == attempt.progress.lost_loss_at
            record.diverged_at = attempt.progress.lost_loss_at
            if is_the_same or self._keeper is None:
                return "it diverged at the same step twice" if is_the_same else "it would resume from a lost state"
        earlier = [each.get("last_step") or 0 for each in record.attempts[record.first_attempt : -1]]
        has_advanced = has_saved if self._keeper else (attempt.progress.step or 0) > max(earlier, default=0)
        record.note_failure(has_advanced)
        if record.restarts_in_vain >= plan.most_restarts_in_vain:
            advance = "a newer checkpoint" if self._keeper else "a later step"
            return f"{record.restarts_in_vain} restarts in a row have not reached {advance}"
        if record.restarts_in_a_day(time.time()) >= plan.most_restarts:
            return f"it has had its {plan.most_restarts} restarts in a day"
        return None

    def _for_lack_of_nodes(self) -> tuple[str, str]:
        plan, record, allocation = self._plan, self._record, self._crew.allocation
        lack = f"Too few of its nodes are fit for the job, which needs {plan.nodes}."
        if not (plan.may_requeue and allocation.can_requeue and record.requeues < plan.most_restarts):
            return FAILED, lack
        record.requeues += 1
        left = self._staffing.leave_for_others()
        # A drained node comes back when it is repaired. An exclusion would keep a waiting job off it even then.
        undrained = allocation.undrained(left)
        self._exclusions = exclude(record, undrained, allocation.other_nodes, time.time())
        kept_off = (left - undrained) | (left & self._exclusions.standing)
        return REQUEUED, f"{lack} It is requeued{f' without {hosts_in_words(kept_off)}' if kept_off else ''}."

    def _advise_on_saving(self, attempt: Attempt) -> None:
        step = self._keeper.newest_step if self._keeper else None
        seconds = None if step is None else attempt.progress.pause_at(step)
        if seconds is not None and seconds >= _LEAST_SAVE_SECONDS:
            interval = Interval(seconds, self._plan.nodes, self._plan.node_mtbf_hours)
            if self._interval is None:
                self._voice.say(str(interval))
            self._interval = interval

    def _end(self, state: str, summary: str) -> None:
        self._record.state, self._record.summary = state, summary
        self._voice.say(summary)
        self._write_metrics(is_running=False)
        self._save_record()

    def _save_record(self) -> None:
        self._record.useful_seconds = self._useful.seconds
        self._record.save(self._plan.directory)

    def _tally(self) -> str:
        restarts = self._record.restarts
        goodput = f" and a goodput of {self._goodput:.0%}" if self._useful.seconds else ""
        return f"{restarts or 'no'} restart{'' if restarts == 1 else 's'}{goodput}"

    @property
    def _goodput(self) -> float:
        return min(1.0, self._useful.seconds / max(time.time() - self._record.started_at, 1e-9))

    def _write_metrics(self, is_running: bool) -> None:
        values: dict[str, float | None] = {
            "running": is_running,
            "failed": self._record.state == FAILED,
            "restarts_total": self._record.restarts,
            "goodput_ratio": self._goodput,
            "spare_nodes": max(0, len(self._staffing.fit) - self._plan.nodes),
            "checkpoint_step": self._keeper.newest_step if self._keeper else None,
            "checkpoint_save_seconds": self._interval.save_seconds if self._interval else None,
            "checkpoint_advised_interval_seconds": self._interval.seconds if self._interval else None,
        }
        self._metrics.write({**values, **self._of_the_attempt()})

    def _of_the_attempt(self) -> Mapping[str, float | None]:
        if self._attempt is None or self._attempt.progress.step is None:
            return {}
        progress = self._attempt.progress
        return {
            "step": progress.step,
            "step_seconds": progress.step_seconds,
            "last_step_timestamp_seconds": time.time() - (self._crew.clock.now() - progress.stepped_at),
            "loss": progress.loss,
            "loss_stalled": progress.has_stalled,
        }


def _step_of(checkpoint: Checkpoint | None) -> int:
    return checkpoint.step if checkpoint else -1


def _last_words(diagnosis: Diagnosis) -> str:
    return diagnosis.summary + (f" (at {diagnosis.location})" if diagnosis.location else "")
