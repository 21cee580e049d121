---
gpu_nodes:
  hosts:
    gpu001:
      ansible_host: 10.77.0.11
      bmc_address: 10.77.1.11
      node_serial: LAB0011
      node_mac: "02:77:00:00:00:11"
      node_rack: r01
      node_unit: 1
    gpu002:
      ansible_host: 10.77.0.12
      bmc_address: 10.77.1.12
      node_serial: LAB0012
      node_mac: "02:77:00:00:00:12"
      node_rack: r01
      node_unit: 7
    gpu003:
      ansible_host: 10.77.0.13
      bmc_address: 10.77.1.13
      node_serial: LAB0013
      node_mac: "02:77:00:00:00:13"
      node_rack: r02
      node_unit: 1
    gpu004:
      ansible_host: 10.77.0.14
      bmc_address: 10.77.1.14
      node_serial: LAB0014
      node_mac: "02:77:00:00:00:14"
      node_rack: r02
      node_unit: 7

head:
  hosts:
    head01:
      ansible_host: 10.77.0.10
      bmc_address: 10.77.1.10
      node_serial: LAB0010
      node_mac: "02:77:00:00:00:10"
      node_rack: r01
      node_unit: 20

mirrors:
  hosts:
    head01:
