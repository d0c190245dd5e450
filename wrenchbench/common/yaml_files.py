"""YAML as users write it, within limits that are far above any real file's."""

from pathlib import Path
from typing import Any

import yaml

from wrenchbench.common.errors import InputError

MAX_BYTES, MAX_DEPTH, MAX_VALUES = 2**20, 32, 200_000  # values are counted with aliases written out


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


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.YAMLError(f"the key {key.value!r} comes a second time on line {key.start_mark.line + 1}.")
            seen.add(key.value)
        return node


def _check_size(text: bytes, path: Path) -> None:
    count, sizes, open_ones = 0, dict[Any, int](), []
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
