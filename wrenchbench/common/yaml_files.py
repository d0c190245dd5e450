"""YAML as users write it, within limits that are far above any real file's."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml

from wrenchbench.common.errors import InputError, check_choice

MAX_BYTES = 2**20
MAX_DEPTH = 32
MAX_VALUES = 200_000  # counted with aliases written out
REPLACED_WHOLE = ("episodes", "groups")  # tables that are not merged with those of an extended file


def load_yaml(path: Path) -> Any:
    """A key that a mapping has twice is an error, where YAML's parser would keep the last without a word."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 2**20} MB, which no settings file needs.")
    text = path.read_bytes().replace("\N{NO-BREAK SPACE}".encode(), b" ")  # as pasted from a web page
    try:
        _check_size(text, path)
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise InputError(f"{path} is not valid YAML: {cause}") from error


def load_extending(kind: str, name: str, shipped: Mapping[str, Callable[[], Any]]) -> tuple[Any, Path]:
    """The values of a shipped file, or of a user's, which may say that it `extends` a shipped one.

    Args:
        kind: What errors call such a file, such as "suite".
        name: A shipped file's name, or the path of a YAML file.
        shipped: For each shipped name, what gives its values.

    Returns:
        The values, and the path by which errors name them and from which their relative paths start.
    """
    path = Path(name).expanduser()
    if path.suffix.lower() not in (".yaml", ".yml"):
        check_choice(kind, name, shipped)
        return shipped[name](), path
    values = load_yaml(path)
    if isinstance(values, dict) and values.get("extends"):
        base = values.pop("extends")
        check_choice(f"{kind} for {path} under extends:", base, shipped)
        values = merged(shipped[base](), values)
    return values, path


def merged(base: Any, changes: Any) -> Any:
    """`base` with `changes`. Mappings are merged key by key, but for `REPLACED_WHOLE`. All else is replaced."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {
        key: value if key in REPLACED_WHOLE else merged(base.get(key), value) for key, value in changes.items()
    }


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.YAMLError(f"the key {key.value!r} comes a second time on line {key.start_mark.line + 1}.")
            seen.add(key.value)
        return node


def _check_size(text: bytes, path: Path) -> None:
    count = 0
    sizes: dict[Any, int] = {}
    open_ones = []
    for event in yaml.parse(text, yaml.SafeLoader):
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_ones.append((event.anchor, count))
            sizes[event.anchor] = MAX_VALUES  # for an alias to itself
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_ones.pop()
            sizes[anchor] = count - before
        if len(open_ones) > MAX_DEPTH or count > MAX_VALUES:
            raise InputError(f"{path} is nested over {MAX_DEPTH} deep, or has over {MAX_VALUES} values.")
