#!/bin/sh
# Runs in the new root file system. Emulation is slow, so whatever a guest need not do at boot is done here or never.
set -eu

export TMPDIR=/tmp
mktirfs -o /boot/initrd --include-modules=virtio_pci,virtio_blk,virtio_net,crc32c_generic,ext4 "$(ls /lib/modules)"

cat >/usr/local/sbin/lab-network <<'END'
#!/bin/sh
set -eu
for word in $(cat /proc/cmdline); do
    case $word in
    lab.address=*) ip address add "${word#*=}" dev eth0 ;;
    lab.rail=*) ip address add "${word#*=}" dev eth1 ;;
    esac
done
ip link set eth0 up
ip link set eth1 up
modprobe rdma_rxe
rdma link add rxe0 type rxe netdev eth1
END
chmod +x /usr/local/sbin/lab-network

cat >/etc/systemd/system/lab-network.service <<'END'
[Unit]
Description=Addresses from the kernel's command line, and Soft-RoCE on the rail
Before=ssh.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/local/sbin/lab-network

[Install]
WantedBy=multi-user.target
END
systemctl enable lab-network.service
systemctl disable nfs-server.service nfs-blkmap.service nfs-client.target rpcbind.service rpcbind.socket

systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service \
    fstrim.timer systemd-tmpfiles-clean.timer getty.target getty-static.service systemd-logind.service \
    systemd-binfmt.service proc-sys-fs-binfmt_misc.automount systemd-pstore.service systemd-journal-flush.service \
    systemd-update-utmp.service systemd-update-utmp-runlevel.service systemd-random-seed.service \
    dev-hugepages.mount dev-mqueue.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
    sys-fs-fuse-connections.mount modprobe@drm.service modprobe@fuse.service modprobe@efi_pstore.service \
    modprobe@dm_mod.service modprobe@loop.service

cat >/etc/ssh/sshd_config.d/lab.conf <<'END'
HostKey /etc/ssh/ssh_host_ed25519_key
KexAlgorithms curve25519-sha256
LoginGraceTime 0
END

echo '/dev/vda / ext4 defaults 0 0' >/etc/fstab
rm -f /etc/hostname /etc/apt/apt.conf.d/99mmdebstrap /etc/apt/sources.list.d/*
: >/etc/apt/sources.list
: >/etc/resolv.conf
