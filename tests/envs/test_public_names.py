"""What `import wrenchbench` offers."""

import inspect
import subprocess
import sys

import pytest

import wrenchbench
from wrenchbench.common.provenance import versions


@pytest.mark.parametrize("name", wrenchbench.__all__)
def test_a_public_name_resolves_is_listed_and_is_documented(name):
    found = getattr(wrenchbench, name)
    assert name in dir(wrenchbench)
    assert found.__doc__
    if inspect.isclass(found):  # Python makes up a docstring for a dataclass or a named tuple that has none
        assert not found.__doc__.startswith(f"{name}(")


def test_the_version_is_the_one_that_results_record():
    assert wrenchbench.__version__ == versions()["wrenchbench"]
    assert "__version__" in dir(wrenchbench)


def test_importing_and_listing_the_package_loads_nothing_heavy():
    program = (
        "import sys, wrenchbench\n"
        "dir(wrenchbench), wrenchbench.__version__, wrenchbench.Verdict\n"
        "print(sorted({'torch', 'mujoco', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
