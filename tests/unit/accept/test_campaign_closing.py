"""What the end of a run leaves in the ledger and in the lists of hosts."""

from types import SimpleNamespace

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.campaign.books import Books
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.campaign.controller import Controller
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.campaign.site import Site
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._accept.ledger import last_tested
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.variables import HostVariables
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import create_ledger, open_ledger
from tests.support.campaign import World
from tests.support.hostvars import Hostvars


def site_in(directory, lists):
    url = f"sqlite:///{directory}/ledger.sqlite"
    create_ledger(url)
    hostvars = Hostvars(gpu1={"health_report_dir": str(lists)})
    task_vars = {"hostvars": hostvars, "inventory_hostname": "gpu1", "gpufleet_state_dir": str(directory)}
    templar = SimpleNamespace(template=lambda value: value)
    action = SimpleNamespace(task_vars=task_vars, state_dir=directory, _templar=templar)
    action.host = lambda name: HostVariables(name, task_vars, templar)
    return Site(action, Books(url, is_named=False))


def test_a_fault_at_rest_fails_the_run_but_not_in_the_ledger_and_a_sound_node_is_usable_again(tmp_path):
    usable = tmp_path / "lists/usable.txt"
    usable.parent.mkdir()
    usable.write_text("gpu2\ngpu3\n")
    site, world = site_in(tmp_path, usable.parent), World(3)
    world.lists = site.lists
    world["gpu1"].is_faulty_at_rest, world["gpu2"].fails = True, "nvlink"
    world.control()

    result = Controller(site, "run")._close(*world.journal())

    assert sorted(result["summary"]["failed_hosts"]) == ["gpu1", "gpu2"]
    with open_ledger(site.books.url) as ledger:
        assert sorted(last_tested(ledger)) == ["gpu2", "gpu3"]
    assert usable.read_text() == "gpu3\n"
