"""Watches what is done to the world, and judges it by the twelve rules."""

from collections import defaultdict

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Action, Verdict, worst_verdict
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.scheduling import REASON_PREFIX
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import FIXES, Entry, Work

from .account import Deed, Notes, Rule, Spell, require
from .cables import MANAGER, SPINES
from .defects import BOOTS

_SWITCH = {Work.DRAIN: "drain", Work.REQUEUE: "requeue", Work.ISOLATE: "isolate", **dict.fromkeys(FIXES, "reboot")}


class Witness:
    def __init__(self, world):
        self.deeds: list[Deed] = []
        self.notes: dict[str, Notes] = defaultdict(Notes)
        self.is_paused = False
        self.is_tripped = False
        self._admitted: set[str] = set()
        """The hosts whose removal was decided before the breaker tripped."""
        self._self_drains: dict[str, float] = {}
        self._removals: list[tuple[float, str]] = []
        self._world = world

    def hears(self, orders, observations):
        """Work is judged as it is ordered, so that the node's own guard hides nothing."""
        for sighting in observations.servers:
            notes, node = self.notes[sighting.name], self._world.slurm.nodes[sighting.name]
            notes.is_drain_known = node.is_ours
            if node.is_ours and sighting.seen_at > node.since - HOUR and sighting.seen_at > notes.returned_at:
                notes.spell.told |= _needing_a_person(sighting.findings) - notes.accepted - notes.spell.tended
        for order in orders:
            self._judge_any(order.work, order.name)
            if order.work in FIXES:
                self._judge_fix(order.work, self._world.hosts[order.name])

    def sees(self, work, name):
        self.deeds.append(Deed(self._world.clock(), work, name))
        spell = self.notes[name].spell
        if work in FIXES:
            require(Rule.BOUNDED_LADDER, work not in spell.fixes, f"{name}: {work.value} for the second time")
            spell.fixes.append(work)
            spell.has_passed = spell.is_only_suspected = False
        elif work is not Work.SAVE_EVIDENCE:
            self._judge_any(work, name)
        if work is Work.DRAIN:
            self._judge_drain(self._world.hosts[name])
        if work is Work.RESUME:
            self._judge_return(self._world.hosts[name])

    def hears_of_upgrade(self, name):
        self._judge_any(Work.UPGRADE, name)
        self._judge_fix(Work.UPGRADE, self._world.hosts[name])

    def sees_upgrade(self, name):
        self.deeds.append(Deed(self._world.clock(), Work.UPGRADE, name))
        self.notes[name].spell = Spell()

    def sees_retest(self, name, findings):
        self.deeds.append(Deed(self._world.clock(), Work.RETEST, name))
        notes = self.notes[name]
        left = [finding for finding in findings if finding.code not in notes.accepted]
        notes.spell.has_passed = worst_verdict(left) in (Verdict.HEALTHY, Verdict.DEGRADED)
        if worst_verdict(left) is Verdict.FAULTY:
            notes.spell.is_only_suspected = False

    def sees_a_failed_test(self, host):
        host.last_faulty_at = self._world.clock()

    def sees_self_drain(self, name):
        self._self_drains[name] = self._world.clock()
        self.notes[name].spell = Spell()
        self._judge_total()

    def sees_link(self, work, link):
        self.deeds.append(Deed(self._world.clock(), work, link.name))
        if work is Work.RESTORE:
            require(Rule.FLAPS_STICK, link.is_tended or not link.is_bad, f"{link} is back, and nobody has looked at it")
            return
        link.is_tended = False
        links = self._world.cables.links.values()
        lost = sum(each.is_isolated and each.is_uplink and each.leaf == link.leaf for each in links)
        require(Rule.LINKS, lost <= SPINES / 4, f"{link.leaf} has lost {lost} uplinks")
        require(Rule.LINKS, not link.name.startswith(MANAGER), "the subnet manager is cut off")
        if node := self._world.slurm.nodes.get(link.host):
            require(Rule.LINKS, node.is_ours and not node.job, f"{link} is cut under a host in use")

    def files(self, issue):
        require(Rule.OBSERVE_ONLY, self._world.settings.tickets, f"a ticket is filed: {issue.title}")
        is_of_one_host = issue.title.partition(":")[0] in self._world.hosts
        for other in self._world.desk.issues:
            is_twin = other.marker == issue.marker or (is_of_one_host and other.is_open and other.title == issue.title)
            require(Rule.ONE_TICKET, not is_twin, f"{issue.reference} doubles {other.reference}: {issue.title}")

    def comments(self, issue, text):
        require(Rule.ONE_TICKET, text not in issue.comments, f"{issue.reference} is told twice: {text}")

    def reads(self, changes):
        """What a run, and no person, has written."""
        for event in changes.events:
            self.notes[event.name].journal.append(event)
        if changes.controls is None:
            return
        require(Rule.PEOPLE_DECIDE, bool(changes.controls.pause) == self.is_paused, "a run changed the pause")
        require(Rule.BREAKER, changes.controls.breaker or not self.is_tripped, "the breaker reset itself")
        if changes.controls.breaker and not self.is_tripped:
            require(Rule.BREAKER, any(event.is_news for event in changes.events), "the breaker tripped in silence")
            self.is_tripped = True
            self._admitted = {name for name in self._world.hosts if self._has_decided(Work.DRAIN, name)}

    def sees_a_person_deal_with(self, name):
        notes, host = self.notes[name], self._world.hosts[name]
        notes.spell = Spell(
            has_passed=notes.spell.has_passed,
            is_only_suspected=notes.spell.is_only_suspected,
            tended={defect.code for defect in host.defects},
        )
        notes.healed_at.clear()
        if host.link:
            host.link.is_tended = True

    def sees_a_person_resume(self, host):
        notes = self.notes[host.name]
        if notes.is_drain_known:
            notes.overruled_at, notes.overruled = self._world.clock(), host.faults
        self._self_drains.pop(host.name, None)
        self.sees_a_person_accept(host)

    def sees_a_person_accept(self, host):
        shown = host.sighting().findings
        self.notes[host.name].accepted |= {defect.code for defect in host.defects} | {each.code for each in shown}
        self.sees_a_person_deal_with(host.name)

    def _has_decided(self, work, name):
        return any((event.entry, event.what) == (Entry.DECISION, work.value) for event in self.notes[name].journal)

    def _judge_any(self, work, name):
        what = f"{name}: {work.value}"
        if work is Work.DRAIN and self.notes[name].is_planned:
            return
        is_on = work is Work.RESTORE or getattr(self._world.settings, _SWITCH.get(work, "drain"))
        is_on = is_on or (work is Work.SAVE_EVIDENCE and self._world.settings.tickets)
        require(Rule.OBSERVE_ONLY, is_on, f"{what}, which is off")
        require(Rule.PEOPLE_DECIDE, not self.is_paused, f"{what} during a pause")
        require(Rule.JOURNAL, self._has_decided(work, name), f"{what} is not in the history")
        if work in (*FIXES, Work.RESUME, Work.RETEST, Work.UPGRADE):
            require(Rule.PEOPLE_DECIDE, not self.notes[name].is_held, f"{what} of a held host")

    def _judge_fix(self, work, host):
        node, what = self._world.slurm.nodes[host.name], f"{host}: {work.value}"
        require(Rule.PEOPLE_DECIDE, not node.is_a_persons, f"{what} under a person's drain")
        require(Rule.NEVER_UNDER_A_JOB, node.reason is not None, f"{what} while it is in service")
        require(Rule.NEVER_UNDER_A_JOB, not node.job, f"{what} under a job")
        require(Rule.BREAKER, not self.is_tripped, f"{what} with the breaker tripped")
        if work in BOOTS and host.is_reachable:
            # A host that our last boot has silenced can give none.
            excuses = {Work.SAVE_EVIDENCE, *BOOTS} - {work}
            has_evidence = any(self._has_decided(each, host.name) for each in excuses)
            require(Rule.JOURNAL, has_evidence, f"{what} before its evidence is saved")

    def _judge_drain(self, host):
        notes, now = self.notes[host.name], self._world.clock()
        notes.spell, notes.is_drain_known = Spell(), False
        if notes.is_planned:
            return
        self._judge_total()
        require(Rule.BREAKER, not self.is_tripped or host.name in self._admitted, f"{host} is drained after the trip")
        if self._world.slurm.nodes[host.name].reason.startswith(f"{REASON_PREFIX}upgrade"):
            return
        if self._world.slurm.nodes[host.name].reason == f"{REASON_PREFIX}suspected by a job":
            self._judge_suspect(host)
            return
        self._removals.append((now, host.name))
        self._judge_hour()
        if host.link:
            return
        has_evidence = any(event.entry is Entry.EVIDENCE for event in notes.journal)
        require(Rule.JOURNAL, has_evidence, f"{host} is drained with no evidence in the history")
        if not host.faults and host.last_faulty_at <= notes.returned_at:
            rule = Rule.UNKNOWN if host.last_faulty_at < 0 else Rule.NEVER_UNDER_A_JOB
            require(rule, False, f"{host} is drained, and has had no fault since it was returned")
        is_same = host.faults and host.faults == notes.overruled and now < notes.overruled_at + DAY - HOUR
        require(Rule.PEOPLE_DECIDE, not is_same, f"{host} is drained again after a person resumed it")

    def _judge_suspect(self, host):
        notes, now = self.notes[host.name], self._world.clock()
        require(Rule.OBSERVE_ONLY, self._world.settings.verify, f"{host} is drained for a suspicion, which is off")
        require(
            Rule.BOUNDED_LADDER, now > notes.suspected_at + DAY, f"{host} is drained for a suspicion twice in a day"
        )
        notes.suspected_at, notes.spell.is_only_suspected = now, True

    def _judge_total(self):
        world = self._world
        out = [name for name, node in world.slurm.nodes.items() if node.is_ours and not self.notes[name].is_planned]
        require(Rule.BUDGETS, len(out) <= world.cap.total, f"{len(out)} hosts are out")

    def _judge_hour(self):
        world, now = self._world, self._world.clock()
        removals = [*self._removals, *((at, name) for name, at in self._self_drains.items())]
        # A removal is counted from its decision, which comes a little earlier.
        recent = {name for at, name in removals if at > now - HOUR + 60}
        require(Rule.BUDGETS, len(recent) <= world.cap.per_hour, f"{len(recent)} hosts were removed in an hour")

    def _judge_return(self, host):
        notes, now = self.notes[host.name], self._world.clock()
        is_fit = notes.spell.has_passed or notes.spell.is_only_suspected
        require(Rule.UNKNOWN, is_fit, f"{host} is returned without having passed a retest")
        untended = [defect for defect in host.defects if defect.is_only_logged and defect.code in notes.spell.told]
        require(Rule.FLAPS_STICK, not untended, f"{host} is returned with {untended}, and nobody has looked at it")
        if notes.spell.fixes:
            # The policy counts from each case's opening, which is a little earlier.
            window = self._world.settings.repeat_window
            notes.healed_at = [*(at for at in notes.healed_at if at > now - 0.97 * window), now]
            is_offender = len(notes.healed_at) >= self._world.settings.repeat_limit
            require(Rule.REPEAT_OFFENDERS, not is_offender, f"{host} is returned yet again")
        notes.returned_at, notes.journal, notes.spell = now, [], Spell()
        notes.is_planned = notes.is_drain_known = False


def _needing_a_person(findings):
    return {each.code for each in findings if (each.verdict, each.action) == (Verdict.FAULTY, Action.TICKET)}
