"""Choose the nodes for each attempt. A suspect gives way to a spare, and comes back only by passing a test."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ..._core.errors import FleetError
from ..diagnosis import Diagnosis, Fate, hosts_in_words
from .crew import Crew
from .launching import SECONDS_TO_ANSWER
from .plan import Plan
from .vetting import NobodyToBlameError, PairTest, torchrun_for, unfit_by_verdict

_FAILED_THE_TEST = "it failed the all-reduce"


class Staffing:
    def __init__(self, plan: Plan, crew: Crew, suspects: dict[str, str], say: Callable[[str], None]) -> None:
        self._plan, self._crew, self._suspects, self._say = plan, crew, suspects, say
        self._unfit: dict[str, str] = {}
        """By their verdicts, which may change."""
        self._convicted: set[str] = set()
        self._pardoned: set[str] = set()
        torchrun = torchrun_for(plan) if plan.with_test else None
        self._test = PairTest(crew, plan, torchrun) if torchrun else None

    @property
    def avoided(self) -> set[str]:
        return {*self._crew.lost, *self._unfit, *self._convicted, *self._suspects}

    @property
    def fit(self) -> list[str]:
        avoided = self.avoided
        hosts = (host for host in self._crew.allocation.hosts if host not in avoided)
        return sorted(hosts, key=lambda host: host.split(".")[0] in self._plan.spare_hosts)

    def first_team(self) -> list[str] | None:
        self._crew.gather(self._plan.patience.test, self._plan.patience.stop)
        self._tell_of(self._crew.lost)
        if unchecked := self._read_verdicts():
            self._say(f"No checker is installed on {hosts_in_words(unchecked)}, so their health is not known.")
        if self._test is None and self._plan.with_test:
            self._say("There is no torchrun for the all-reduce test. Name an interpreter with --python.")
        if self._plan.image:
            self._fetch(self._plan.image)
        if len(self.fit) >= self._plan.nodes:
            try:
                self._put_to_the_test(self.fit)
            except NobodyToBlameError as error:
                raise FleetError(f"{error} --no-test leaves it out.") from None
        return self._team([])

    def leave_for_others(self) -> set[str]:
        """Return the hosts that a requeued job must not get."""
        hosts, lost = self._crew.allocation.hosts, self._crew.lost.keys()
        left = self.avoided.intersection(hosts)
        if len(lost) < 2 or len(lost) * 2 <= len(hosts):
            return left
        # That was a preemption, or our own link.
        return left - (lost - self._convicted)

    def suspect(self, diagnosis: Diagnosis, unusable: Mapping[str, str]) -> None:
        """The host on which a bug happened to show is no suspect."""
        self._convicted.update(unusable)
        self._tell_of(unusable)
        if diagnosis.retry:
            self._leave_word(dict.fromkeys(diagnosis.suspect_hosts, diagnosis.summary))
        # An all-reduce that passes does not outweigh an error that one host's own hardware has reported.
        if diagnosis.blame_hardware and len(diagnosis.suspect_hosts) == 1:
            self._convicted.update(diagnosis.suspect_hosts)

    def next_team(self, hosts: Sequence[str], diagnosis: Diagnosis) -> list[str] | None:
        self._read_verdicts()
        if not diagnosis.suspect_hosts and diagnosis.fate is not Fate.DIVERGED:
            fit = self.fit
            self._test_again([host for host in hosts if host in fit], [host for host in fit if host not in hosts])
        return self._team(hosts)

    def _team(self, earlier: Sequence[str]) -> list[str] | None:
        """A spare takes the very place of the node that it replaces, so that the others keep their ranks."""
        if len(self.fit) < self._plan.nodes:
            self._pardon()
        fit = self.fit
        if len(fit) < self._plan.nodes:
            return None
        spares = (host for host in fit if host not in earlier)
        team = [host if host in fit else next(spares) for host in earlier] or fit[: self._plan.nodes]
        for old, new in zip(earlier, team):
            if old != new:
                self._say(f"{new} replaces {old}.")
        return team

    def _pardon(self) -> None:
        """Logs only nominate. So as many as the job lacks get one more try each, the longest suspected first."""
        guilty = {*self._crew.lost, *self._unfit, *self._convicted, *self._pardoned}
        doubtful = [host for host in self._suspects if host in self._crew.allocation.hosts and host not in guilty]
        lacking = self._plan.nodes - len(self.fit)
        if len(doubtful) < lacking:
            return
        self._test_again(doubtful, self.fit)
        for host in [host for host in doubtful if host not in self._convicted][:lacking]:
            self._say(f"No spare is left, and nothing convicts {host}, so it gets one more try.")
            self._pardoned.add(host)
            del self._suspects[host]

    def _read_verdicts(self) -> list[str]:
        hosts = [host for host in self._crew.allocation.hosts if host not in self._crew.lost]
        earlier = self._unfit
        self._unfit, unchecked = unfit_by_verdict(self._crew, hosts, self._plan.needs_verdict)
        self._tell_of({host: why for host, why in self._unfit.items() if host not in earlier})
        return unchecked

    def _fetch(self, image: str) -> None:
        """Before the test, which a node would fail for the time that a pull takes."""
        answers = self._crew.ask_all(self.fit, "fetch", self._plan.patience.start, image=image)
        problems = {host: answer["error"].rstrip(".") for host, answer in answers.items() if "error" in answer}
        if problems and len(problems) == len(answers):
            raise FleetError(f"No node can get {image}: {next(iter(problems.values()))}.")
        self._convicted.update(problems)
        self._tell_of({host: f"it cannot get the image: {problem}" for host, problem in problems.items()})

    def _test_again(self, hosts: Sequence[str], proven: Sequence[str]) -> None:
        try:
            self._put_to_the_test(hosts, proven)
        except NobodyToBlameError as error:
            self._say(f"{error} That may pass, so the job is tried again.")

    def _put_to_the_test(self, hosts: Sequence[str], proven: Sequence[str] = ()) -> None:
        if self._test is None or not hosts:
            return
        self._say(f"Testing {hosts_in_words(hosts)} with an all-reduce.")
        failing = dict.fromkeys(self._test.failing(hosts, proven), _FAILED_THE_TEST)
        self._convicted.update(failing)
        self._tell_of(failing)
        self._leave_word(dict.fromkeys(failing, "It failed the all-reduce before the job."))

    def _leave_word(self, summaries: Mapping[str, str]) -> None:
        self._suspects.update(summaries)
        reachable = {host: summary for host, summary in summaries.items() if host not in self._crew.lost}
        arguments = {host: {"run": self._plan.name, "summary": summary} for host, summary in reachable.items()}
        for host, answer in self._crew.ask(arguments, "suspect", SECONDS_TO_ANSWER).items():
            if "error" in answer:
                self._say(f"heal.yml will not learn that {host} is suspected: {answer['error']}")

    def _tell_of(self, reasons: Mapping[str, str]) -> None:
        for reason in dict.fromkeys(reasons.values()):
            self._say(f"{hosts_in_words(host for host in reasons if reasons[host] == reason)} is left out: {reason}.")
