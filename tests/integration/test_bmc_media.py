"""bmc_media through Ansible, against sushy-emulator, a Redfish server that we did not write."""

import pytest

from tests.integration.test_bmc_sushy import emulator  # noqa: F401
from tests.support.playbooks import run_tasks
from tests.support.web_server import serving_directory


@pytest.mark.slow
def test_a_medium_goes_in_and_out_on_sushy_emulator_and_its_login_is_never_shown(tmp_path, emulator):  # noqa: F811
    def task(register, **options):
        login = {"address": emulator, "username": "admin", "password": "not-checked"}
        return {"gpufleet.cluster.bmc_media": {**login, **options}, "register": register, "ignore_errors": True}

    (tmp_path / "rescue.iso").write_text("an image")
    with serving_directory(tmp_path, login="me:hunter2") as url:
        image = url.replace("//", "//me:{{ secret }}@") + "/rescue.iso"
        tasks = [task("first", image=image), task("again", image=image), task("out", state="ejected"), task("no_url")]
        run = run_tasks(tmp_path, tasks, "-vvv", "--diff", "-e", "secret=hunter2")

    assert run.status == 0, run.output
    assert [run.results[name]["changed"] for name in ("first", "again", "out")] == [True, False, True], run.output
    assert (run.results["first"]["slot"], run.results["first"]["image"]) == ("Cd", f"{url}/rescue.iso")
    assert "Give the URL" in run.results["no_url"]["msg"]
    assert "hunter2" not in run.output
