"""A tool that hangs, and notes its process id."""

from tests.support.waiting import is_running, wait_until

HUNG_TOOL = "#!/bin/sh\necho $$ >>/tmp/pids\necho 'the start'\nexec sleep 60\n"


def has_started(node):
    return node.path("/tmp/pids").exists() and node.read("/tmp/pids")


def wait_until_all_have_ended(node):
    wait_until(lambda: not any(map(is_running, node.read("/tmp/pids").split())), "the hung tools to end", timeout=20)
