"""These run in order, on servers that are off and empty. The last leaves two of them half done for `converge`."""

from tests.support.cluster import Site, lab, lab_status, node, state_dir

site = Site()


def test_check_mode_writes_nothing_and_says_what_it_would_do():
    before = lab_status()

    run = site.run("--check", "--diff")

    assert run.status == 0, run
    assert {(row.status, row.detail) for row in run.table.values()} == {("not reached", "It would be installed.")}
    assert "PerfOptimized" in run.output
    assert lab_status() == before
    assert not state_dir().exists()


def test_a_self_signed_certificate_is_refused_until_it_is_pinned():
    run = site.run("--limit", "gpu003", bmc_pin_new_certs=False)

    assert (run.table["gpu003"].status, run.table["gpu003"].stage) == ("failed", "bios"), run
    assert "bmc_pin_new_certs=true" in run.table["gpu003"].detail


def test_a_serial_mismatch_writes_nothing(tmp_path):
    (tmp_path / "mixed-up.ini").write_text("gpu003 node_serial=OTHER01\n")
    before = lab_status()

    run = site.run("--limit", "gpu003", "--inventory", tmp_path / "mixed-up.ini")

    assert run.status != 0
    assert "LAB0013" in run.table["gpu003"].detail, run
    assert lab_status() == before


def test_a_wrong_password_fails_every_host_but_locks_none_out():
    # A BMC locks the caller out at the third failure, so two runs may cost no more than one attempt each.
    for _ in range(2):
        run = site.run(bmc_password="not-the-password")
        assert run.status != 0
        assert [(row.status, row.stage) for row in run.table.values()] == [("failed", "bios")] * 5, run

    assert site.run("--check", "--tags", "bios").status == 0


def test_an_unknown_bios_setting_names_the_near_matches_and_writes_nothing():
    before = lab_status()

    run = site.run("--limit", "gpu003", bios_settings={"LogicalPorc": "Disabled", "SysProfile": "PerfOptimised"})

    assert "LogicalProc" in run.table["gpu003"].detail, run
    assert "PerfOptimized" in run.table["gpu003"].detail
    assert lab_status() == before


def test_a_dead_bmc_and_a_failed_deployment_fail_in_their_stages():
    """Both are mended afterwards, so `converge` shows that they then go on."""
    faults = {"gpu003": "dead-bmc", "gpu004": "failed-deployment"}
    for name, fault in faults.items():
        lab("plant", fault, name)

    run = site.run("--limit", "gpu003,gpu004")

    for name, fault in faults.items():
        lab("clear", fault, name)
    assert [(row.status, row.stage) for row in run.table.values()] == [("failed", "bios"), ("failed", "os")], run
    assert "Failed deployment" in run.table["gpu004"].detail


def test_a_run_that_is_killed_in_any_stage_goes_on_where_it_stopped():
    def gpu001():
        return lab_status()["gpu001"]

    def is_changing(component, name="gpu001"):
        return node(name).file(f"/var/lib/gpufleet/unfinished/{component}").exists

    moments = [
        lambda _: gpu001()["bmc"]["writes"] > 0,
        lambda _: gpu001()["power"] != "off",
        lambda _: gpu001()["maas"]["status"] == "Commissioning",
        lambda _: gpu001()["maas"]["status"] == "Deploying",
        lambda _: gpu001()["maas"]["status"] == "Deployed",
        lambda output: "Configure and check" in output and is_changing("docker"),
        lambda output: "Install the RDMA stack" in output,
        lambda output: "Add NVIDIA's repositories" in output and node("gpu001").exists("nvidia-smi"),
    ]
    for moment in moments:
        site.kill_when(moment, "--limit", "gpu001")
    site.kill_when(
        lambda output: "List the hosts" in output and is_changing("prometheus", "head01"), "--limit", "head01"
    )
    site.kill_when(
        lambda output: "Run Prometheus" in output and is_changing("registry-mirror", "head01"), "--limit", "head01"
    )

    assert gpu001()["installs"] == 1
