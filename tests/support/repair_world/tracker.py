"""A ticket system in memory, whose search lags and whose answer to a create can be lost."""

import re
from dataclasses import dataclass, field

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.trackers import Filed, OutageError


@dataclass
class Issue:
    reference: str
    marker: str
    title: str
    text: str
    created_at: float
    closed_at: float | None = None
    comments: list[str] = field(default_factory=list)

    @property
    def is_open(self):
        return self.closed_at is None

    def mentions(self, name):
        texts = (self.title, self.text, *self.comments)
        return any(name in text and re.search(rf"{re.escape(name)}(?!\d)", text) for text in texts)


@dataclass
class Desk:
    issues: list[Issue] = field(default_factory=list)
    is_down: bool = False
    loses_next_answer: bool = False

    def about(self, name):
        return [issue for issue in self.issues if issue.mentions(name)]

    def open_about(self, name):
        return [issue for issue in self.about(name) if issue.is_open]


class DeskTracker:
    """The `Tracker` of one run."""

    name = "the desk"
    lag = 120
    takes_attachments = False

    def __init__(self, run):
        self._run, self._desk, self._clock = run, run.world.desk, run.world.clock

    def find(self, marker, closed_since):
        def is_wanted(issue):
            return issue.is_open or (closed_since is not None and issue.closed_at >= closed_since)

        indexed = [issue for issue in self._issues() if issue.created_at + self.lag <= self._clock()]
        return [_filed(issue) for issue in indexed if issue.marker == marker and is_wanted(issue)]

    def create(self, marker, title, body):
        with self._run.effect():
            issue = Issue(f"OPS-{len(self._issues()) + 1}", marker, title, _text(body), self._clock())
            self._run.world.witness.files(issue)
            self._desk.issues.append(issue)
        if self._desk.loses_next_answer:
            self._desk.loses_next_answer = False
            raise OutageError("The desk did not answer.", may_have_worked=True)
        return _filed(issue)

    def open_references(self):
        return {issue.reference for issue in self._issues() if issue.is_open}

    def look(self, reference):
        return _filed(self._issue(reference))

    def set_open(self, reference, is_open):
        with self._run.effect():
            self._issue(reference).closed_at = None if is_open else self._clock()

    def comments(self, reference):
        return "\n".join(self._issue(reference).comments)

    def comment(self, reference, body):
        with self._run.effect():
            self._run.world.witness.comments(self._issue(reference), _text(body))
            self._issue(reference).comments.append(_text(body))

    def _issues(self):
        if self._desk.is_down:
            raise OutageError("The desk is down.")
        return self._desk.issues

    def _issue(self, reference):
        return self._issues()[int(reference.removeprefix("OPS-")) - 1]


def _filed(issue):
    return Filed(issue.reference, f"https://desk.example/{issue.reference}", issue.is_open)


def _text(body):
    return "\n".join([*(line for block in body.blocks for line in block.lines), body.marker])
