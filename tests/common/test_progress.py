"""Library calls show their progress, unless they are told to be quiet."""

import wrenchbench
from wrenchbench.common.parallel import parallel_map
from wrenchbench.common.progress import is_quiet
from wrenchbench.demonstrations.collect import collect


def test_a_quiet_block_prints_nothing_and_ends(tmp_path, capfd):
    with wrenchbench.quiet():
        store = collect("InsertHDMI", 1, tmp_path, workers=1)
        wrenchbench.EpisodeDataset(store.folder, cache=tmp_path)
    assert capfd.readouterr() == ("", "")
    collect("InsertHDMI", 2, tmp_path, workers=1)
    assert "collecting InsertHDMI" in capfd.readouterr().err


def test_workers_are_as_quiet_as_their_caller():
    for enabled in (False, True, False):
        with wrenchbench.quiet(enabled):
            assert list(parallel_map([is_quiet] * 2, workers=2)) == [enabled] * 2
