"""Stand-ins for NVIDIA's packages and programs."""
