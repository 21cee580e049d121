"""A delivery of servers and a fabric with planted faults, taken through the real playbooks: `make rehearsal`."""
