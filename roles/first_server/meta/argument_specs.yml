---
argument_specs:
  main:
    short_description: Install Ubuntu Server on one server through its BMC, where there is no MAAS yet
    description:
      - Builds a medium that installs without a key being pressed, boots the server from it once, and records the new
        host key. It wipes one disk, and only on a server that C(site.yml) too would take for empty.
      - From the inventory it also reads C(ansible_host), C(ansible_user), C(node_mac), C(node_serial), C(os_root_disk),
        C(os_confirmed_empty) and the BMC's variables.
    options:
      first_server_subnet:
        description: The subnet of C(ansible_host), such as V(192.0.2.0/24). An install needs it.
        type: str
        default: ""
      first_server_gateway:
        description: The default gateway, if there is one.
        type: str
        default: ""
      first_server_dns_servers:
        description: The IP addresses of the name servers.
        type: list
        elements: str
        default: []
      first_server_ssh_keys:
        description: The public keys of C(ansible_user). An install needs the one with which Ansible logs in.
        type: list
        elements: str
        default: []
      first_server_apt_mirror:
        description: A mirror of Ubuntu's archive. Where none answers, the server is installed from the medium alone.
        type: str
        default: ""
      first_server_iso:
        description: The live-server image of Ubuntu 22.04 or 24.04, as a URL or as a path on the controller.
        type: str
        default: https://old-releases.ubuntu.com/releases/24.04.3/ubuntu-24.04.3-live-server-amd64.iso
      first_server_iso_sha256:
        description: That image's checksum, from Ubuntu's C(SHA256SUMS).
        type: str
        default: c3514bf0056180d09376462a7a1b4f213c1d6e8ea67fae5c25099c6fd3d8274b
      first_server_serve_address:
        description: The controller's IP address that the BMC reaches. The medium is served there during the install.
        type: str
        default: ""
      first_server_serve_port:
        description: The port for that.
        type: int
        default: 8099
      first_server_web_url:
        description: Instead, the URL under which your own web server publishes O(first_server_web_dir).
        type: str
        default: ""
      first_server_web_dir:
        description: The directory to which the medium is copied for the time of the install.
        type: str
        default: ""
      first_server_web_host:
        description: The host that has that directory.
        type: str
        default: localhost
      first_server_install_timeout:
        description: Seconds that the installer may take. After them it is left running, and the next run waits again.
        type: int
        default: 7200
      first_server_boot_timeout:
        description: Seconds that the installed system may take to answer SSH.
        type: int
        default: 1800
      first_server_start_over:
        description: Give up the install that an earlier run began, and begin again. Give it with C(-e), for one run.
        type: bool
        default: false
