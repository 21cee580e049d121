"""One server: its disk, its hardware and the container that runs them."""
