"""What serves the nodes: the network, the package repositories and the upstream registry."""
