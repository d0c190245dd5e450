"""The studies of all registered families, and the profiles that choose their size."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, create_model

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.provenance import default_cache
from wrenchbench.common.settings import Settings, read_yaml, validate
from wrenchbench.common.yaml_files import load_extending, merged
from wrenchbench.policies.families import FAMILIES, family
from wrenchbench.policies.studies.recipe import Recipe
from wrenchbench.policies.studies.study import Study

ProfileName = Literal["cpu", "paper"]
PROFILES = get_args(ProfileName)
MODALITIES = ("wrench", "tactile")
TOP_LEVEL_STUDY = "transfer"  # a profile has its sizes at the top level, and every other study's under its name


class StudyFile(Settings):
    """What a study's YAML file says. The file's name is the study's.

    Attributes:
        prefix: Goes before its checkpoints' names. It needs one if another study has a method of the same name.
        like: Another study of its family, whose sizes its own extend, as a user's profile extends a shipped one.
        methods: Each one's recipe, by name.
        sizes: Its tasks and sizes in each shipped profile, with the keys of its family's `Study.sizes_type`.
    """

    prefix: str = Field(default="", pattern=r"^\w*$")
    like: str | None = None
    methods: dict[str, Recipe]
    sizes: dict[ProfileName, dict[str, Any]] = Field(min_length=len(PROFILES))


@dataclass(frozen=True)
class _Entry:
    kind: type[Study]
    file: StudyFile


def load_profile(name: str) -> Any:
    """The sizes of every study, checked.

    Args:
        name: "cpu", "paper", or a user's YAML file, which may extend one of those. A study that it does not mention
            keeps the sizes of the profile that it extends, or else those of "cpu".

    Returns:
        Settings with the keys of a profile file.
    """
    shipped = {profile: partial(_shipped_profile, profile) for profile in PROFILES}
    values, path = load_extending("profile", name, shipped)
    sections: dict[str, Any] = {
        study: (entry.kind.sizes_type, Field(default=entry.file.sizes["cpu"], validate_default=True))
        for study, entry in _entries().items()
        if study != TOP_LEVEL_STUDY
    }
    base = _entries()[TOP_LEVEL_STUDY].kind.sizes_type
    return validate(create_model("Profile", __base__=base, extends=(type(None), None), **sections), values, path)


def load_studies(profile: str = "cpu", modality: str = "wrench", cache: Path | None = None) -> dict[str, Study]:
    """Every study by name. Where several have a method of one name, the first is the one without a `prefix`.

    Args:
        profile: As for `load_profile`.
        modality: With "tactile", depth maps take the wrenches' place.
        cache: The folder for demonstrations and weights, by default the user's.
    """
    check_choice("modality", modality, MODALITIES)
    sizes = load_profile(profile)
    studies = {}
    for name, entry in _entries().items():
        kind = entry.kind.sizes_type
        if name == TOP_LEVEL_STUDY:
            own = kind.model_construct(**{field: getattr(sizes, field) for field in kind.model_fields})
        else:
            own = getattr(sizes, name)
        study = entry.kind(own, entry.file.methods, cache or default_cache(), entry.file.prefix)
        studies[name] = study.with_touch() if modality == "tactile" else study
    return studies


def method_names() -> list[str]:
    """The names of all the studies' methods."""
    return list(dict.fromkeys(method for entry in _entries().values() for method in entry.file.methods))


def _entries() -> Mapping[str, _Entry]:
    return _read_entries(tuple(FAMILIES.items()))


@cache
def _read_entries(families: tuple[tuple[str, str], ...]) -> Mapping[str, _Entry]:
    found = []
    for name, package in families:
        module, _, class_name = family(name).study.partition(":")
        kind = getattr(importlib.import_module(f"{package}.{module}"), class_name)
        for path in sorted(Path(importlib.import_module(package).__path__[0]).glob("*.yaml")):
            found.append((path.stem, _Entry(kind, read_yaml(StudyFile, path))))
    _check_distinct("studies", [name for name, _ in found])
    found = [(name, _completed(entry, dict(found))) for name, entry in found]
    names = [f"{entry.file.prefix}-{method}".lstrip("-") for _, entry in found for method in entry.file.methods]
    _check_distinct("methods", names)
    return dict(sorted(found, key=lambda pair: bool(pair[1].file.prefix)))


def _completed(entry: _Entry, entries: Mapping[str, _Entry]) -> _Entry:
    """The entry with the sizes that it takes from the study which it is `like`."""
    if entry.file.like is None:
        return entry
    check_choice("study under like:", entry.file.like, entries)
    inherited = entries[entry.file.like].file.sizes
    sizes = {profile: merged(inherited[profile], own) for profile, own in entry.file.sizes.items()}
    return _Entry(entry.kind, entry.file.model_copy(update={"sizes": sizes}))


def _check_distinct(kind: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two {kind} are called {name!r}.")


def _shipped_profile(name: ProfileName) -> dict[str, Any]:
    sizes = {study: entry.file.sizes[name] for study, entry in _entries().items()}
    return sizes.pop(TOP_LEVEL_STUDY) | sizes
