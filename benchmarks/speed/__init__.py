"""`wrenchbench speed`. Each part is a module whose `lines(bench)` yields its findings."""
