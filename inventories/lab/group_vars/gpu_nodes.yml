---
node_profile: dell_xe9680
gpu_driver_version: "580.95.05"
gpu_driver_ecc: true
infiniband_ipoib_subnets: [10.100.0.0/24, 10.101.0.0/24]
