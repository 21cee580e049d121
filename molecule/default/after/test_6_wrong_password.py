"""This comes last, because the BMCs are then spared further logins for a minute."""

from tests.support.cluster import Site, floor_list, lab_status


def test_a_wrong_password_fails_every_host_but_locks_none_out():
    # A BMC locks the caller out at the third failure, and each run has two passwords to try.
    for _ in range(2):
        run = Site().run(bmc_password_secret="not-the-secret-of-this-cluster")
        assert run.status != 0
        assert [(row.status, row.stage) for row in run.table.values()] == [("failed", "bmc")] * 5, run

    assert {server["bmc"]["lockouts"] for server in lab_status().values()} == {0}
    assert [row["cause"] for row in floor_list()] == ["bmc_password"] * 5
