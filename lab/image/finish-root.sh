#!/bin/sh
# Runs in the new root file system: adds the user of cloud images, and removes what belongs to one machine.
set -eu

useradd --create-home --uid 1000 --shell /bin/bash ubuntu
echo 'ubuntu ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/ubuntu
chmod 440 /etc/sudoers.d/ubuntu

systemctl enable systemd-networkd.service
systemctl disable systemd-networkd-wait-online.service
# These would reach for the host's devices, or cost time for nothing.
systemctl mask systemd-udevd.service systemd-udevd-control.socket systemd-udevd-kernel.socket \
    systemd-udev-trigger.service systemd-binfmt.service fstrim.timer e2scrub_all.timer e2scrub_reap.service \
    console-getty.service

rm -f /etc/ssh/ssh_host_* /etc/hostname /etc/apt/apt.conf.d/99mmdebstrap /etc/apt/sources.list.d/*
: >/etc/resolv.conf
