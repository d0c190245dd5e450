"""Compiled functions when numba is switched off, or is not as we know it."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core.caching import IndexDataCacheFile

from wrenchbench.common.jit import jit

CONTROL_LAWS = """
import numpy as np
from wrenchbench import target_action
from wrenchbench.envs.actions import to_command

held = target_action([0.5, 0.0, 0.2], [1, 0, 0, 0, -1, 0], 0.05)
print(*to_command([1, 0, -0.5, 0, 0, 0, 0], "delta", held, np.r_[held[:10], np.zeros(6)])[:3])
"""


def without_jit(program):
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    return subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)


def test_without_the_jit_the_control_laws_run_and_the_simulator_says_why_it_cannot():
    result = without_jit(CONTROL_LAWS + "import gymnasium; gymnasium.make('wrenchbench/PegInsert-v0')")
    np.testing.assert_allclose(np.array(result.stdout.split(), float), [0.51, 0.0, 0.195])
    assert "InputError: The simulator calls MuJoCo from compiled code" in result.stderr.splitlines()[-1]
    assert result.stderr.count("Traceback") == 1


def test_a_cache_that_cannot_be_stamped_is_not_used(monkeypatch):
    construct = IndexDataCacheFile.__init__

    def renaming(self, *arguments, **keywords):
        construct(self, *arguments, **keywords)
        self._stamp = vars(self).pop("_source_stamp")

    monkeypatch.setattr(IndexDataCacheFile, "__init__", renaming)
    with pytest.warns(UserWarning, match="cannot be kept up to date"):
        double = jit(lambda value: 2 * value)
    assert double(4) == 8
    assert double.stats.cache_path is None


def test_compiled_code_follows_a_change_to_what_it_imports(tmp_path):
    (package := tmp_path / "mine").mkdir()
    (package / "outer.py").write_text(
        "from mine.inner import SIZE\nfrom wrenchbench.common.jit import jit\nprint(jit(lambda: SIZE)())"
    )
    for size in (1, 20):
        (package / "inner.py").write_text(f"SIZE = {size}")
        assert int(subprocess.check_output([sys.executable, "-c", "import mine.outer"], cwd=tmp_path)) == size
