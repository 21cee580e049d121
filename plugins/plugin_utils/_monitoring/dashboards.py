"""The dashboards. A graph of the fleet draws a few lines, however many hosts there are."""

from __future__ import annotations

from .panels import Dashboard, Figure, Graph, Table

_HOST = 'instance="$host"'
_RUN = 'run="$run", user="$user"'
_IDLE = 'mode="idle"'
_SENT = "node_infiniband_port_data_transmitted_bytes_total"
_DISKS = 'fstype!~"tmpfs|ramfs|squashfs"'


def _rate(series: str) -> str:
    return f"rate({series}[$__rate_interval])"


def _traffic(direction: str) -> str:
    """Of the hosts that are no GPU nodes."""
    series = f'node_network_{direction}_bytes_total{{agent="false"}}'
    return f"sum by (instance) ({_rate(series)})"


def _of_the_run(name: str) -> str:
    """A job that was requeued has left older series on other hosts."""
    newest = f"topk(1, gpufleet_job_updated_timestamp_seconds{{{_RUN}}})"
    return f"max(gpufleet_job_{name}{{{_RUN}}} and on (instance) {newest})"


FLEET = Dashboard(
    "fleet",
    "GPU fleet",
    [
        [
            Figure("Hosts up", 'sum(up{job="node"})'),
            Figure("Faulty", 'sum(gpufleet_verdict{verdict="faulty"})'),
            Figure("Out of service", 'gpufleet_repair_hosts{state="out"}'),
            Figure("Spares", "gpufleet_repair_spares"),
            Figure("GPUs in use", "avg(DCGM_FI_DEV_GPU_UTIL)", "percent"),
            Figure("GPU power", "sum(DCGM_FI_DEV_POWER_USAGE)", "watt"),
        ],
        [
            Table("Alerts", 'count by (alertname, severity, instance, rack) (ALERTS{alertstate="firing"})'),
            Table("Findings on the nodes", 'gpufleet_findings{verdict!="healthy"}'),
        ],
        [
            Table("Out of service, and why", "gpufleet_repair_out"),
            Table("Findings of the BMCs", "gpufleet_bmc_findings"),
        ],
        [
            Graph("Nodes by verdict", {"{{verdict}}": "sum by (verdict) (gpufleet_verdict)"}),
            Graph(
                "Repair's budgets",
                {"{{budget}}": "gpufleet_repair_budget_used / gpufleet_repair_budget_limit"},
                "percentunit",
            ),
        ],
        [
            Graph(
                "Hottest GPU, and the mean",
                {"hottest": "max(DCGM_FI_DEV_GPU_TEMP)", "mean": "avg(DCGM_FI_DEV_GPU_TEMP)"},
                "celsius",
            ),
            Graph(
                "GPU power, top ten racks", {"{{rack}}": "topk(10, sum by (rack) (DCGM_FI_DEV_POWER_USAGE))"}, "watt"
            ),
        ],
        [
            Graph(
                "Traffic of the head node and the mirrors",
                {"{{instance}} in": _traffic("receive"), "{{instance}} out": _traffic("transmit")},
                "Bps",
            ),
            Graph(
                "Age of the oldest checkpoint that is not upstream",
                {"{{bucket}}": "time() - max by (bucket) (gpufleet_write_back_safe_until_timestamp_seconds > 0)"},
                "s",
            ),
        ],
    ],
)

NODE = Dashboard(
    "node",
    "GPU node",
    [
        [
            Figure("Verdict", f"gpufleet_verdict{{{_HOST}}} == 1", legend="{{verdict}}"),
            Figure("Action", f"gpufleet_action{{{_HOST}}} == 1", legend="{{action}}"),
            Figure("Its BMC says", f"gpufleet_bmc_verdict{{{_HOST}}}", legend="{{verdict}}"),
            Figure("Rack", f'up{{job="node", {_HOST}}}', legend="{{rack}}"),
            Figure("Last checked", f"time() - gpufleet_pass_timestamp_seconds{{{_HOST}}}", "s"),
            Figure("Up for", f"time() - node_boot_time_seconds{{{_HOST}}}", "s"),
        ],
        [Table("Findings", f"gpufleet_findings{{{_HOST}}}")],
        [
            Graph("GPUs in use", {"GPU {{gpu}}": f"DCGM_FI_DEV_GPU_UTIL{{{_HOST}}}"}, "percent"),
            Graph("GPU memory", {"GPU {{gpu}}": f"DCGM_FI_DEV_FB_USED{{{_HOST}}}"}, "mbytes"),
        ],
        [
            Graph("GPU temperature", {"GPU {{gpu}}": f"DCGM_FI_DEV_GPU_TEMP{{{_HOST}}}"}, "celsius"),
            Graph("GPU power", {"GPU {{gpu}}": f"DCGM_FI_DEV_POWER_USAGE{{{_HOST}}}"}, "watt"),
        ],
        [
            Graph(
                "CPU and memory",
                {
                    "CPU": f"1 - avg({_rate(f'node_cpu_seconds_total{{{_IDLE}, {_HOST}}}')})",
                    "memory": f"1 - node_memory_MemAvailable_bytes{{{_HOST}}} / node_memory_MemTotal_bytes{{{_HOST}}}",
                },
                "percentunit",
            ),
            Graph(
                "Free space",
                {"{{mountpoint}}": f"node_filesystem_avail_bytes{{{_HOST}, {_DISKS}}}"},
                "bytes",
            ),
            Graph(
                "Sent on the fabric",
                {"{{device}}": f"8 * {_rate(f'{_SENT}{{{_HOST}}}')}"},
                "bps",
            ),
        ],
    ],
    {"host": 'label_values(up{job="node"}, instance)'},
)

FABRIC = Dashboard(
    "fabric",
    "Fabric",
    [
        [
            Figure("Verdict", "gpufleet_fabric_verdict", legend="{{verdict}}"),
            Figure("Switches", "gpufleet_fabric_switches"),
            Figure("Links", "sum(gpufleet_fabric_links)"),
            Figure("Cables under repair", "gpufleet_repair_cables"),
            Figure("Hosts' ports down", "sum(node_infiniband_state_id != bool 4)"),
            Figure("Last read", "time() - gpufleet_fabric_timestamp_seconds", "s"),
        ],
        [
            Table("Links and switches", "gpufleet_fabric_findings"),
            Table(
                "What the nodes see",
                'gpufleet_findings{check=~"fabric_(ports|flaps|errors|cables)", verdict!="healthy"}',
            ),
        ],
        [
            Graph("Links by rate and state", {"{{rate}} {{state}}": "gpufleet_fabric_links"}),
            Graph("Sent by all hosts", {"{{device}}": f"8 * sum by (device) ({_rate(_SENT)})"}, "bps"),
        ],
        [
            Graph(
                "Links lost in an hour, top ten ports",
                {"{{instance}} {{device}}": "topk(10, increase(node_infiniband_link_downed_total[1h]))"},
            ),
            Graph(
                "Receive errors in an hour, top ten ports",
                {"{{instance}} {{device}}": "topk(10, increase(node_infiniband_port_errors_received_total[1h]))"},
            ),
        ],
    ],
)

JOB = Dashboard(
    "job",
    "Training job",
    [
        [
            Figure("Running", _of_the_run("running"), "bool_yes_no"),
            Figure("Step", _of_the_run("step")),
            Figure("Since the last step", f"time() - {_of_the_run('last_step_timestamp_seconds')}", "s"),
            Figure("Goodput", _of_the_run("goodput_ratio"), "percentunit"),
            Figure("Restarts", _of_the_run("restarts_total")),
            Figure("Spare nodes", _of_the_run("spare_nodes")),
        ],
        [
            Graph("Loss", {"loss": _of_the_run("loss")}),
            Graph("Time for a step", {"median": _of_the_run("step_seconds")}, "s"),
        ],
        [
            Graph("Steps", {"made": _of_the_run("step"), "saved": _of_the_run("checkpoint_step")}),
            Graph(
                "Restarts and spares", {"restarts": _of_the_run("restarts_total"), "spares": _of_the_run("spare_nodes")}
            ),
        ],
    ],
    {"run": "label_values(gpufleet_job_running, run)", "user": 'label_values(gpufleet_job_running{run="$run"}, user)'},
)

DASHBOARDS = (FLEET, NODE, FABRIC, JOB)
