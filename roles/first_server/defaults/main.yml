---
first_server_subnet: ""
first_server_gateway: ""
first_server_dns_servers: []
first_server_ssh_keys: []
first_server_apt_mirror: ""

# releases.ubuntu.com drops a point release some time after the next one.
first_server_iso: https://old-releases.ubuntu.com/releases/24.04.3/ubuntu-24.04.3-live-server-amd64.iso
first_server_iso_sha256: c3514bf0056180d09376462a7a1b4f213c1d6e8ea67fae5c25099c6fd3d8274b

first_server_serve_address: ""
first_server_serve_port: 8099
first_server_web_url: ""
first_server_web_dir: ""
first_server_web_host: localhost

first_server_install_timeout: 7200
first_server_boot_timeout: 1800
first_server_start_over: false
