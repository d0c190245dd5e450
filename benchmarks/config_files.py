"""The shipped suites and profiles, and users' files that extend them."""

from pathlib import Path
from typing import Any

from wrenchbench.common.errors import check_choice
from wrenchbench.common.yaml_files import load_yaml

HERE = Path(__file__).parent
WHOLE = ("episodes", "groups")  # tables that replace those of an extended file, where others are merged into them


def names(kind: str) -> list[str]:
    """The names of the suites or of the profiles."""
    return sorted(path.stem for path in (HERE / f"{kind}s").glob("*.yaml"))


def file_values(kind: str, name: str) -> tuple[Any, Path]:
    """A file may say that it `extends` a shipped one."""
    path = Path(name).expanduser()
    if path.suffix.lower() not in (".yaml", ".yml"):
        check_choice(kind, name, names(kind))
        path = HERE / f"{kind}s" / f"{name}.yaml"
    values = load_yaml(path)
    if isinstance(values, dict) and values.get("extends"):
        check_choice(f"{kind} for {path} under extends:", base := values.pop("extends"), names(kind))
        values = _merged(file_values(kind, base)[0], values)
    return values, path


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: value if key in WHOLE else _merged(base.get(key), value) for key, value in changes.items()}
