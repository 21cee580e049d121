"""A fleet whose checks only drain. A person then does all that the policy would, and never errs."""

from collections import defaultdict
from functools import partial

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import HOUR
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Verdict
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import FIXES
from rehearsal.year.assumptions import RETEST
from rehearsal.year.causes import DARK
from rehearsal.year.site import Site, is_broken
from rehearsal.year.tally import Call
from tests.support.repair_world.cables import Link
from tests.support.repair_world.defects import BAD_DRIVER, SUSPECTED
from tests.support.repair_world.hosts import BOOT_SECONDS, Host

_REASON = "failed a check"


class Baseline:
    def __init__(self, site: Site) -> None:
        self._site, self._slurm = site, site.world.slurm
        self._is_check_planned = False
        self._in_hand: set[str] = set()
        """The names of the hosts and links for which a person has been called."""
        self._fixed_at: dict[Host, list[float]] = defaultdict(list)

    def notice_a_change(self) -> None:
        if not self._is_check_planned:
            self._is_check_planned = True
            self._site.agenda.after(0, self._check)

    def roll_out_a_bad_driver(self) -> None:
        """It too tries one server first."""
        site = self._site
        for host in [host for host in site.hosts if site.is_available(host) and site.is_idle(host)][:1]:
            site.strike(BAD_DRIVER, host)

    def _check(self) -> None:
        site, self._is_check_planned = self._site, False
        found = [host for host in site.hosts if host.name not in self._in_hand and self._needs_a_look(host)]
        if found and not self._slurm.is_down:
            for host in found:
                self._slurm.drain(host.name, _REASON)
                self._in_hand.add(host.name)
            site.after(site.assumptions.response, partial(self._come_for, found))
        for link in site.world.cables.links.values():
            if link.is_bad and link.is_uplink and link.name not in self._in_hand and not site.is_ufm_down:
                self._in_hand.add(link.name)
                site.after(site.assumptions.response + site.assumptions.repair, partial(self._repair_link, link))

    def _needs_a_look(self, host: Host) -> bool:
        """One that is dark comes back by itself."""
        if not (host.defects or host.link) or DARK in host.defects or not self._site.world.is_in_service(host):
            return False
        return host.sighting().verdict is Verdict.FAULTY or any(defect.is_down for defect in host.defects)

    def _come_for(self, hosts: list[Host]) -> None:
        """Those that are well by now are one call."""
        if rolled_back := [host for host in hosts if BAD_DRIVER in host.defects]:
            self._site.call(Call.ROLLBACK)
        elif not all(map(is_broken, hosts)):
            self._site.call(Call.DRAINED_HOST)
        for host in rolled_back:
            host.lose(BAD_DRIVER)
        for host in hosts:
            self._mend(host)

    def _mend(self, host: Host) -> None:
        """A look that ends in a repair by hand is counted as that alone."""
        site, now, policy = self._site, self._site.agenda.now(), self._site.assumptions.policy
        if not is_broken(host):
            self._resume(host)
            return
        if not site.is_idle(host):
            site.after(HOUR, partial(self._mend, host))
            return
        self._fixed_at[host] = [*(at for at in self._fixed_at[host] if at > now - policy.repeat_window), now]
        for fix in FIXES:
            host.undergo(fix)
        if is_broken(host) or len(self._fixed_at[host]) >= policy.repeat_limit:
            site.after(site.assumptions.repair, partial(self._repair, host))
        else:
            site.call(Call.DRAINED_HOST)
            site.after(BOOT_SECONDS + RETEST, partial(self._resume, host))

    def _repair(self, host: Host) -> None:
        self._site.call(Call.REPAIR)
        host.swap_part()
        if host.link:
            host.link.is_bad = host.link.shows_errors = False
        self._fixed_at[host].clear()
        self._site.after(BOOT_SECONDS + RETEST, partial(self._resume, host))

    def _resume(self, host: Host) -> None:
        host.lose(SUSPECTED)
        self._slurm.resume(host.name)
        self._in_hand.discard(host.name)

    def _repair_link(self, link: Link) -> None:
        self._site.call(Call.REPAIR)
        link.is_bad = link.shows_errors = False
        self._in_hand.discard(link.name)
