"""Ansible's `hostvars`, for an inventory in which nothing is a template."""


class Hostvars(dict):
    raw_get = dict.get
