---
# Managed by gpufleet.cluster. `critical` is worth waking somebody for, and `warning` can wait for the morning.
#
# What a dead rack or switch causes is left out here and not in Alertmanager, so that it holds with any routing.
groups:
  - name: gpufleet
    rules:
      - record: rack:gpufleet_down:count
        expr: count by (rack) (up{job="node", rack!=""}) > 1 unless max by (rack) (up{job="node"}) == 1

      # A person has drained it, or a playbook is at work on it. Old news must hide nothing.
      - record: instance:gpufleet_attended:max
        expr: >-
          max by (instance, out_by, purpose) (gpufleet_repair_out{out_by="person"} or gpufleet_repair_out{stage!=""})
          and on () time() - gpufleet_repair_timestamp_seconds < 3600

      # A supervisor that was killed leaves its last values behind.
      - record: run:gpufleet_job_running:max
        expr: >-
          max by (user, run) (gpufleet_job_running == 1 and time() - gpufleet_job_updated_timestamp_seconds < 3600)

      - record: run:gpufleet_job_step_seconds:max
        expr: max by (user, run) (gpufleet_job_step_seconds and time() - gpufleet_job_updated_timestamp_seconds < 60)

      # Not one that was switched off on purpose, which it takes a pass of heal.yml to learn.
      - alert: RackDown
        expr: >-
          rack:gpufleet_down:count and on (rack) (
            up{job="node"}
            unless on (instance) instance:gpufleet_attended:max{purpose=~"hold|upgrade"}
            unless on (instance) instance:gpufleet_attended:max{out_by="person"}
          )
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: None of the {{ $value }} hosts in rack {{ $labels.rack }} answers.
          action: Check the rack's power and its Ethernet switch. health.yml says whether the BMCs answer.

      - alert: NodeDown
        expr: >-
          up{job="node"} == 0
          unless on (rack) rack:gpufleet_down:count
          unless on (instance) instance:gpufleet_attended:max
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          action: >-
            Read its last words with `sudo gpufleet-journal {{ $labels.instance }} --lines 50` on the head node, and ask
            its BMC with health.yml --limit {{ $labels.instance }}.

      - alert: ExporterDown
        expr: >-
          up{job=~"dcgm|jobs|fleet"} == 0
          unless on (instance) up{job="node"} == 0
          unless on (instance) gpufleet_verdict{verdict="faulty"} == 1
          unless on (instance) instance:gpufleet_attended:max
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.job }} exporter of {{ $labels.instance }} does not answer.
          action: >-
            Run site.yml with --tags observability --limit {{ $labels.instance }}, and read its table. For hosts without
            DCGM 4, set observability_dcgm_exporter to false.

      - alert: AgentSilent
        expr: >-
          up{job="node", agent="true"} == 1
          unless on (instance) gpufleet_expiry_timestamp_seconds > time()
          unless on (instance) instance:gpufleet_attended:max
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is up, but has stopped checking itself."
          action: >-
            See `systemctl status gpufleet-check` there. A tool that hangs in the driver needs a reboot. Otherwise run
            site.yml with --tags health --limit {{ $labels.instance }}.

      - alert: NodeFaulty
        expr: >-
          count by (instance, rack) (
            gpufleet_findings{verdict="faulty", check!~"fabric_ports|fabric_flaps|gpu_slowdown|power_supplies"}
            or gpufleet_findings{verdict="faulty", check="fabric_ports", code!~"link down|not active|too few"}
            or gpufleet_bmc_findings{verdict="faulty", check!="bmc_power_supplies"}
          )
          unless on (rack) rack:gpufleet_down:count
          unless on (instance) instance:gpufleet_attended:max
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} must not run jobs:
            {{- range printf `{__name__=~"gpufleet_(bmc_)?findings", verdict="faulty", instance=%q}` $labels.instance
            | query | sortByLabel "check" }} [{{ .Labels.check }}: {{ .Labels.code }}]{{ end }}
          action: >-
            heal.yml takes it out if heal_drain is on. Otherwise drain it with control.yml
            -e control_hold={{ $labels.instance }} -e control_reason=faulty. health.yml says what it needs.

      - alert: NodeUnknown
        expr: gpufleet_verdict{verdict="unknown"} == 1 unless on (instance) instance:gpufleet_attended:max
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A check cannot run on {{ $labels.instance }}, so nobody knows whether it is sound.
          action: "`gpufleet status` there says which check, and why."

      # Long enough for the next sweep to tell whether a switch is to blame.
      - alert: NodePortDown
        expr: >-
          count by (instance, rack) (
            gpufleet_findings{verdict="faulty", check="fabric_ports", code=~"link down|not active|too few"}
          )
          unless on (instance) gpufleet_fabric_cut_off
          unless on (instance) instance:gpufleet_attended:max
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has a fabric port that is down or not active."
          action: Run fabric.yml, which names the cable. If no port is active anywhere, check the subnet manager.

      - alert: GpuThrottled
        expr: >-
          count by (instance, rack) (gpufleet_findings{check="gpu_slowdown", code!~"brief|could not run"})
          unless on (instance) instance:gpufleet_attended:max
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A GPU of {{ $labels.instance }} runs below its clocks, and slows any job that it is in.
          action: >-
            `gpufleet status` there says whether it is heat or power. If a whole rack is affected, check its cooling
            and its feeds.

      - alert: PowerSupplyLost
        expr: >-
          count by (instance, rack) (
            gpufleet_findings{check="power_supplies", code=~"supply lost|too few|predicted failure"}
            or gpufleet_bmc_findings{check="bmc_power_supplies", code!="could not run"}
          )
          unless on (rack) rack:gpufleet_down:count
          unless on (instance) instance:gpufleet_attended:max
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A power supply of {{ $labels.instance }} has failed, warns, or has no input.
          action: Check its cord and its feed, and then replace it. Many in one rack mean a feed or a PDU.

      - alert: DiskAlmostFull
        expr: >-
          max by (instance, rack, mountpoint) (
            node_filesystem_avail_bytes{agent="false", fstype=~"ext4|xfs|zfs|btrfs"} / node_filesystem_size_bytes < 0.05
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mountpoint }} on {{ $labels.instance }} has {{ $value | humanizePercentage }} free."
          action: Make room. A full file mirror takes no checkpoints, and a full head node keeps no metrics or journals.

      - alert: SwitchDown
        expr: >-
          gpufleet_fabric_findings{check="fabric_switches", code="down"}
          unless on (rack) rack:gpufleet_down:count
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The switch {{ $labels.component }} is no longer in the fabric.
          action: Check its power. fabric.yml names the hosts behind it, and says what to do if it was removed on purpose.

      - alert: SwitchHot
        expr: gpufleet_fabric_findings{check="fabric_switches", code="hot"}
        labels: {severity: critical}
        annotations:
          summary: The switch {{ $labels.component }} is hot, and will shut itself down if it gets hotter.
          action: Check its fans and the airflow of its rack. fabric.yml gives the temperature.

      - alert: SwitchPartFailed
        expr: gpufleet_fabric_findings{check="fabric_switches", code=~"fan|supply|module"}
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.code }} of the switch {{ $labels.component }} has failed.
          action: Reseat it, check a supply's cord and feed, and then replace it. fabric.yml says which it is.

      - alert: LinkFlapping
        expr: >-
          max by (component) (gpufleet_fabric_findings{check="fabric_links", code="flapping"})
          or (
            max by (instance, rack) (gpufleet_findings{check="fabric_flaps", code="flapping"})
            unless on (instance) gpufleet_fabric_cut_off
            unless on (instance) instance:gpufleet_attended:max
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels.component }}The link {{ . }}{{ else }}A link of {{ $labels.instance }}{{ end }} keeps going down.
          action: Take it out with fabric.yml -e fabric_isolate=true. Then clean and reseat the cable, or replace it.

      - alert: FabricUnseen
        expr: max by (code) (gpufleet_fabric_findings{check="fabric_subnet", code=~"no manager|unreadable"})
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The fabric cannot be judged: {{ $labels.code }}."
          action: Check UFM or OpenSM. Without a subnet manager, no link that goes down comes back.

      - alert: SweepStale
        expr: absent(time() - gpufleet_sweep_timestamp_seconds < 3600)
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: The whole fleet has not been swept for three hours, so BMCs and switches go unwatched.
          action: See why the timer or the schedule of heal.yml or health.yml does not run. heal_timer.yml installs one.

      - alert: RepairStale
        expr: time() - gpufleet_repair_timestamp_seconds > 3600
        labels: {severity: warning}
        annotations:
          summary: No pass of repair has ended for {{ $value | humanizeDuration }}.
          action: Run heal.yml by hand, and read why it fails. If it does not, see to its timer or its schedule.

      - alert: BreakerTripped
        expr: gpufleet_repair_breaker_tripped == 1
        labels: {severity: critical}
        annotations:
          summary: Too many hosts have failed at once, so heal.yml has stopped taking hosts out.
          action: >-
            status.yml shows what they share. Mend that, and then run control.yml with -e control_reset_breaker=true
            and a control_reason.

      - alert: SparesLow
        expr: gpufleet_repair_spares < on () clamp_min(0.01 * sum(gpufleet_repair_hosts), 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The number of spare hosts is down to {{ $value }}.
          action: status.yml lists the hosts that are out. Hurry their tickets, and put off upgrades.

      - alert: NodeNeedsHands
        expr: max by (instance, rack) (gpufleet_repair_out{purpose="repair", stage="waiting", ticket=""})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} waits for a person, and no ticket has been filed for it."
          action: status.yml -e status_host={{ $labels.instance }} says what is asked for.

      - alert: JobHung
        expr: >-
          time() - (
            max by (user, run) (max_over_time(gpufleet_job_last_step_timestamp_seconds[1d]))
            > max by (user, run) (gpufleet_job_started_timestamp_seconds)
          ) > 1200 + 10 * min_over_time(run:gpufleet_job_step_seconds:max[1d])
          and run:gpufleet_job_running:max
        labels: {severity: critical}
        annotations:
          summary: The job {{ $labels.run }} of {{ $labels.user }} has made no step for {{ $value | humanizeDuration }}.
          action: Its supervisor has not got it going again. Read its output, and run diagnose.yml before you end it.

      - alert: JobSlow
        expr: run:gpufleet_job_step_seconds:max / quantile_over_time(0.25, run:gpufleet_job_step_seconds:max[12h]) > 1.2
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: >-
            A step of the job {{ $labels.run }} of {{ $labels.user }} takes {{ $value | printf "%.1f" }} times as long
            as usual.
          action: Run diagnose.yml, which looks for the slow rank.

      - alert: JobFailed
        expr: max by (user, run) (gpufleet_job_failed == 1 and time() - gpufleet_job_updated_timestamp_seconds < 3600)
        labels: {severity: warning}
        annotations:
          summary: The supervisor has given up the job {{ $labels.run }} of {{ $labels.user }}.
          action: The `summary` in the run's run.json says why.

      - alert: MirrorServiceDown
        expr: >-
          max by (instance, rack, name) (
            node_systemd_unit_state{name=~"gpufleet-(files|registry|package).*", type!="oneshot", state="active"}
          ) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} does not run on the mirror {{ $labels.instance }}."
          action: See `journalctl -u {{ $labels.name }}` there, and then run site.yml with --limit {{ $labels.instance }}.

      # The buckets are the inventory's, so a mirror that has fallen silent cannot end the alert.
      - alert: CheckpointsNotUpstream
        expr: >-
          max by (bucket) (gpufleet_write_back_wanted)
          unless on (bucket) max_over_time(gpufleet_write_back_safe_until_timestamp_seconds[1h]) > time() - 3600
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: What was written to the bucket {{ $labels.bucket }} more than an hour ago is not known to be upstream.
          action: Prune no checkpoint. `sudo gpufleet write-back` on a mirror host tries again, and says what is wrong.
