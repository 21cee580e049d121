"""What a BMC task tells the operator beside its result."""


def test_check_mode_says_once_in_a_run_that_it_would_pin_a_certificate(site, network):
    network.start(1)
    site.hosts = {"gpu1": network.row(1, bmc_address=network.address(1), bmc_validate_certs=True)}

    for _ in range(2):
        assert site.run("bmc_info", check=True, gather=[], pin_new_certs=True)["failed_hosts"] == {}

    assert site.lines == [f"Would pin 1 BMC certificate in {site.state / 'bmc_pins.json'}"]
    assert not (site.state / "bmc_pins.json").exists()


def test_a_wait_that_runs_out_names_the_inventorys_variable(site, network):
    network.start(1)
    site.hosts = {"gpu1": network.row(1, bmc_address=network.address(1), bios_settings={"NumLock": "Off"})}

    result = site.run("bmc_bios", wait_applied=True, wait_timeout=0, poll_interval=0)

    assert result["failed_hosts"]["gpu1"].endswith("raise bios_timeout (wait_timeout).")
