"""What setup.cfg says against the tree, and the package in a checkout that has no links."""

import ast
import configparser
import importlib.metadata
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SETUP = configparser.ConfigParser()
SETUP.read(ROOT / "setup.cfg")
FOLDERS = dict(line.split(" = ") for line in SETUP["options"]["package_dir"].strip().splitlines())


def source_files():
    """Each file of the source folders, under the name of the package that its folder would be."""
    for package, folder in FOLDERS.items():
        # The package's own folder also holds the links to the others.
        links = [ROOT / folder / other for other in FOLDERS.values()] if package == "wrenchbench" else []
        for path in (ROOT / folder).rglob("*"):
            linked = any(path.is_relative_to(link) for link in links)
            if path.is_file() and not linked and "__pycache__" not in path.parts:
                yield ".".join((package, *path.parent.relative_to(ROOT / folder).parts)), path


def test_the_package_list_is_that_of_the_tree():
    in_tree = {package for package, path in source_files() if path.suffix == ".py"}
    assert set(SETUP["options"]["packages"].split()) == in_tree


def test_every_data_file_is_packaged():
    packaged = {
        path
        for package, patterns in SETUP["options.package_data"].items()
        for pattern in patterns.split(", ")
        for path in (ROOT / FOLDERS[package]).glob(pattern)
    }
    assert {path for _, path in source_files() if path.suffix != ".py" and path.name[0] != "."} == packaged


def test_every_imported_library_is_declared_with_a_lower_bound():
    requirements = (SETUP["options"]["install_requires"] + SETUP["options.extras_require"]["dev"]).split()
    assert [requirement for requirement in requirements if ">=" not in requirement] == []

    def plain(name):
        return re.sub(r"[-_.]", "-", name).lower()

    declared = {plain(requirement.partition(">=")[0]) for requirement in requirements}
    imported = set()
    for _, path in source_files():
        for node in ast.walk(ast.parse(path.read_bytes())) if path.suffix == ".py" else ():
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    providers = importlib.metadata.packages_distributions()
    providers |= {"rtde_control": ["ur_rtde"], "rtde_receive": ["ur_rtde"]}  # its metadata leaves them out
    undeclared = {
        module
        for module in imported - sys.stdlib_module_names - {"wrenchbench"}
        if not declared & set(map(plain, providers.get(module, [module])))
    }
    # The first two come with zarr and pydantic, at the versions that those choose. Only a speed test takes the third.
    assert undeclared <= {"numcodecs", "pydantic_core", "robosuite"}


def test_a_checkout_without_links_imports_its_own_sources(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", *FOLDERS.values())
    shutil.copytree(ROOT / "wrenchbench", tmp_path / "wrenchbench", ignore=ignored)
    ignored = shutil.ignore_patterns("__pycache__", "checkpoints")
    for folder in set(FOLDERS.values()) - {"wrenchbench"}:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=ignored)
        (tmp_path / "wrenchbench" / folder).write_text(f"../{folder}")  # as Git writes a link where there are none
    program = (
        "import sys, wrenchbench.envs.registry\n"
        "for name, module in sys.modules.items():\n"
        "    if name.partition('.')[0] == 'wrenchbench': print(module.__file__)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    files = [Path(line) for line in printed.splitlines()]
    assert tmp_path / "envs" / "registry.py" in files
    # An editable install would supply whatever the checkout's own package cannot find.
    assert [file for file in files if not file.is_relative_to(tmp_path)] == []
