"""Target scoring: the bytecode interpreter, and the branch-and-bound search that calls it."""
