"""`python -m benchmarks.run` in a checkout is `wrenchbench run`."""

import sys

from wrenchbench.benchmarks.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
