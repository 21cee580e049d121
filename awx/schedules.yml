---
# Import it once the cluster is up. AWX starts no job while the last one of its template still runs.

_shared:
  - &job_key {type: job_template, organization: {type: organization, name: Default}}
  - &heal {<<: *job_key, name: gpufleet heal}
  - &health {<<: *job_key, name: gpufleet health}

schedules:
  - name: Every five minutes
    natural_key: {type: schedule, name: Every five minutes, unified_job_template: *heal}
    unified_job_template: *heal
    rrule: DTSTART:20260101T000000Z RRULE:FREQ=MINUTELY;INTERVAL=5

  - name: Hourly
    natural_key: {type: schedule, name: Hourly, unified_job_template: *health}
    unified_job_template: *health
    rrule: DTSTART:20260101T000200Z RRULE:FREQ=HOURLY;INTERVAL=1
