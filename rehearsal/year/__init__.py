"""A year of failures on a simulated clock, against the real repair policy and ledger: `make year`."""
