"""Stand-ins for flint and mlxconfig, after the source of mstflint 4.31. They run inside a node, on its own Python."""
