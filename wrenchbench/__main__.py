"""`python -m wrenchbench` is the command line, as `torchrun -m wrenchbench` needs it."""

from wrenchbench.benchmarks.cli import main

if __name__ == "__main__":
    main()
