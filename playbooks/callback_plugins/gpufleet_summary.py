"""Ansible loads a callback that lies beside a playbook without being told to, so the table needs no configuration."""

from ansible_collections.gpufleet.cluster.plugins.callback import summary


class CallbackModule(summary.CallbackModule):
    CALLBACK_NEEDS_ENABLED = False
