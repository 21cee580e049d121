"""The operator's first weeks, stage by stage. Between the playbooks, faults arrive and a technician mends some."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from lab.fabric import faults as fabric_faults
from lab.light.day_zero import STAGES
from lab.waiting import wait_until
from rehearsal.bringup import accusations
from rehearsal.bringup.comparison import Accusation, Comparison, causes_of, compare, endings_of
from rehearsal.bringup.faults import TICKET, Moment
from rehearsal.bringup.plantings import Planting, at
from rehearsal.bringup.site import Site
from rehearsal.bringup.witness import Witness

_MOST_PASSES = 12


class Play(Protocol):
    def __call__(self, playbook: str, /, *arguments: str) -> str:
        """Run it to its end, and return what it has printed."""


@dataclass(frozen=True)
class Rehearsal:
    site: Site
    plantings: Sequence[Planting]
    play: Play
    ledger_url: str

    def run(self) -> Iterator[Comparison]:
        self.play("ledger")
        yield from self._bring_up()
        yield from self._check_the_fabric()
        yield from self._accept()
        yield from self._repair()

    @property
    def _hosts(self) -> Sequence[str]:
        return self.site.cluster.names

    def _bring_up(self) -> Iterator[Comparison]:
        unbootable, gated = self._plant(Moment.FIRST_BOOT), self._plant(Moment.GATE)
        broken = [each for each in (*unbootable, *gated) if each.kind.cause]
        unready = accusations.in_closing_table(self.play("site", "--tags", STAGES), self._hosts)
        yield compare("Servers kept out of service", [(each, accusations.NOT_READY) for each in broken], unready)
        listed = accusations.in_floor_list(self.site.reports / "boot_triage.csv")
        yield compare("Causes of failed first boots", causes_of(unbootable), listed)

        self.play("health", *_limit(gated))
        found = self._in_health_report("partial/health.json", [each.host for each in gated])
        yield compare("Causes at the gate", causes_of(gated), found)

        self._mend(broken)
        output = self.play("site", "--tags", STAGES, *_limit(broken))
        yield compare("After the technician", [], accusations.in_closing_table(output, [each.host for each in broken]))

    def _check_the_fabric(self) -> Iterator[Comparison]:
        miscabled = self._plant(Moment.CABLING)
        self.play("fabric")
        yield compare("Cabling", causes_of(miscabled), self._in_fabric_report())

        noisy = self._plant(Moment.TRAFFIC)
        self.play("fabric")
        yield compare("Cabling and counters", causes_of([*miscabled, *noisy]), self._in_fabric_report())

        self._mend([*miscabled, *noisy])
        self.play("fabric", "-e", "fabric_acknowledge=all")
        # That run forgave whatever it counted, so only the next can show a link that still makes errors.
        self.play("fabric")
        yield compare("After recabling", [], self._in_fabric_report())

    def _accept(self) -> Iterator[Comparison]:
        weak = self._plant(Moment.LOAD)
        self.play("accept")
        (report,) = self.site.reports.glob("acceptance/*/acceptance.json")
        yield compare("Acceptance", causes_of(weak), accusations.in_acceptance_report(report, self._hosts))

    def _repair(self) -> Iterator[Comparison]:
        failing = self._plant(Moment.SERVICE)
        self.play("health")
        yield compare("Health in service", causes_of(failing), self._in_health_report("health.json", self._hosts))

        # Any fix may be tried on a server that ends with a ticket.
        curable = [each for each in self.plantings if each.kind.ending != TICKET]
        incurable = {each.host for each in self.plantings if each.kind.ending == TICKET}
        witness = Witness(self.site.cluster, self.site.fabric, sorted(set(self._hosts) - incurable))
        self._heal()
        in_ledger = accusations.in_ledger(self.ledger_url, self.site.fabric.wiring)
        yield compare("Repair, by the ledger", endings_of(self.plantings), in_ledger)
        yield compare("Repair, by the hardware", endings_of(curable), witness.deeds())

    def _heal(self) -> None:
        self.play("heal")
        for _ in range(_MOST_PASSES):
            hosts, links = accusations.under_repair(self.ledger_url)
            if not hosts and not links:
                break
            wait_until(self._has_no_reboot_under_way, "the reboots to end")
            # Only a pass over the whole fleet looks after the links between switches, and it takes one out at most.
            self.play("heal", *([] if links else ["--limit", ",".join(hosts)]))

    def _plant(self, moment: Moment) -> list[Planting]:
        plantings = at(moment, self.plantings)
        for each in plantings:
            if moment is Moment.FIRST_BOOT:
                self.site.delivery.servers[each.host].set_fault(each.kind.name, is_present=True)
            elif each.host:
                # Bring-up itself cuts the power several times, which would cure some.
                is_lasting = each.kind.is_lasting or moment is Moment.GATE
                self.site.cluster.plant(each.kind.name, each.host, lasting=is_lasting)
        fabric_faults.plant_all(self.site.fabric, [(each.kind.name, each.ports) for each in plantings if each.cables])
        return plantings

    def _mend(self, plantings: Sequence[Planting]) -> None:
        for each in plantings:
            if each.kind.moment is Moment.FIRST_BOOT:
                self.site.delivery.servers[each.host].mend(each.kind.name)
            elif each.host:
                self.site.cluster.clear(each.kind.name, each.host)
        with self.site.fabric.changing():
            for each in plantings:
                if each.cables:
                    fabric_faults.clear(self.site.fabric, each.kind.name, *each.ports)

    def _has_no_reboot_under_way(self) -> bool:
        return not [*self.site.cluster.reboot_requests.glob("*"), *self.site.cluster.booting.glob("*")]

    def _in_health_report(self, name: str, hosts: Sequence[str]) -> list[Accusation]:
        return accusations.in_health_report(self.site.reports / name, hosts, self.site.fabric.wiring)

    def _in_fabric_report(self) -> list[Accusation]:
        return accusations.in_fabric_report(self.site.reports / "fabric.json", self.site.fabric.wiring)


def _limit(plantings: Sequence[Planting]) -> list[str]:
    return ["--limit", ",".join(each.host for each in plantings)]
