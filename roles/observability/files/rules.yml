---
# Managed by gpufleet.cluster.
groups:
  - name: gpufleet
    rules:
      - alert: ExporterDown
        expr: up{job=~"node|dcgm"} == 0
        for: 5m
        annotations:
          summary: The {{ $labels.job }} exporter of {{ $labels.instance }} does not answer.
          action: Run site.yml with --limit {{ $labels.instance }}, and read its table.
