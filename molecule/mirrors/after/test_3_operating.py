"""What the operator sees of the mirrors."""

import json

from tests.support.awx import LARGEST_RESULT, Awx, at_reference_size, synced
from tests.support.cluster import dashboard, node, series_of
from tests.support.mirrors.in_the_lab import MIRRORS, site, with_seaweedfs
from tests.support.monitoring import OF_THE_FILE_MIRROR, queries_of
from tests.support.waiting import wait_until

pytestmark = with_seaweedfs


def test_the_job_template_stages_a_dataset(tmp_path):
    awx = Awx(tmp_path, at_reference_size(synced(tmp_path, *site.inventories)))

    job = awx.launch("stage_data", answers={"stage_data_source": "data/text"}, arguments=["--limit gpu0*"])

    assert job.artifacts["gpufleet_stage_data"]["counts"] == {"finished": 2, "unfinished": 0}
    assert job.largest_result[0] < LARGEST_RESULT


def test_prometheus_has_the_write_back_and_sees_a_service_stop(tmp_path):
    (tmp_path / "head.json").write_text(json.dumps({"head": {"hosts": {"head01": None}}}))
    watching = {"observability_scrape_interval": "5s", "observability_journals": False}
    run = site.run(f"-i{tmp_path}/head.json", "--tags=observability", "--limit=mirrors", **watching)
    assert run.status == 0, run

    query = dict(queries_of(dashboard("fleet")))[OF_THE_FILE_MIRROR]
    (age,) = wait_until(lambda: series_of(query), "the write-back's metrics", timeout=120, interval=2)
    assert (age["metric"], float(age["value"][1]) < 600) == ({"bucket": "checkpoints"}, True)
    assert [each["metric"]["bucket"] for each in series_of("gpufleet_write_back_wanted")] == ["checkpoints"]

    def pending():
        alerts = series_of('ALERTS{alertname="MirrorServiceDown"}')
        return [(each["metric"]["instance"], each["metric"]["name"]) for each in alerts]

    wait_until(lambda: len(series_of('up{job="node"} == 1')) == len(MIRRORS), "every mirror host", interval=2)
    node("gpu003").check_output("systemctl stop gpufleet-package-cache")
    wait_until(lambda: pending() == [("gpu003", "gpufleet-package-cache.service")], "the alert", interval=2)
