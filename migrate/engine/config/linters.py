"""Read how a project's linters want its code laid out. A broken file of theirs is passed over."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli

from migrate.editing.style import DEFAULT_LIMIT, Style
from migrate.engine.files.languages import decode_loosely, glance
from migrate.rules.model import LIBRARY
from migrate.semantics.names.project import Project
from migrate.source.module import Module
from migrate.source.query import query

_Settings = dict[str, Any]
"""One tool's keys, however deep they stand, with `-` for `_`."""

_OWN_LIMITS = {"ruff": 88, "black": 88, "flake8": 79, "pycodestyle": 79, "pylint": 100}
_WHOLE_FILES = {
    **dict.fromkeys((".ruff.toml", "ruff.toml"), "ruff"),
    **dict.fromkeys(("pylintrc", ".pylintrc", ".github/pylint.conf"), "pylint"),
    ".isort.cfg": "isort",
}
_SHARED_FILES = ("pyproject.toml", ".flake8", "setup.cfg", "tox.ini")
_TOOLS = (*_OWN_LIMITS, "isort")
_LIMIT_KEYS = ("line-length", "max-line-length")


def style_of(module: Module) -> Style:
    return _style(module.project, module.path.parent)


@query
def _style(project: Project, folder: Path) -> Style:
    tools: dict[str, _Settings] = {}
    for place in (folder, *folder.parents):
        tools = _tools_in(project, place) | tools
        if os.path.lexists(place / ".git"):
            break
    limits = [_limit(tools[name], own) for name, own in _OWN_LIMITS.items() if _measures(name, tools)]
    limit = min(limits, default=_limit(tools.get("editor", {}), DEFAULT_LIMIT))
    has_formatter = "black" in tools or "ruff" in tools
    sorter = tools.get("isort", tools.get("ruff", {}))
    profile = str(sorter.get("profile", ""))
    is_google, is_ruff = profile == "google", "isort" not in tools and "ruff" in tools
    grouping = "beside" if is_ruff else "split"
    if _is_on(sorter, "force-single-line", is_google):
        grouping = "single"
    elif _is_on(sorter, "combine-as-imports", False):
        grouping = "combined"
    import_limit = _limit(sorter, 88 if profile == "black" else 79) if "isort" in tools else limit
    return Style(
        line_limit=limit,
        has_formatter=has_formatter,
        import_limit=min(import_limit, limit),
        hangs_imports=has_formatter or profile == "black" or str(sorter.get("multi-line-output")) == "3",
        sets_library_apart=any(key.startswith("known-") and LIBRARY in str(sorter[key]) for key in sorter),
        sorts_by_type=_is_on(sorter, "order-by-type", not is_google),
        mixes_plain_and_from=_is_on(sorter, "force-sort-within-sections", is_google),
        grouping=grouping,
    )


def _measures(name: str, tools: dict[str, _Settings]) -> bool:
    """Whether a tool is in use and minds long lines. One whose check is off may still state a limit."""
    if name not in tools:
        return False
    off = " ".join(str(tools[name].get(key, "")) for key in ("ignore", "extend-ignore", "disable"))
    is_off = re.search(r"\b(?:E501|line-too-long|C0301)\b", off) is not None
    return not is_off or any(key in tools[name] for key in _LIMIT_KEYS)


def _limit(settings: _Settings, default: int) -> int:
    stated = (str(settings.get(key, "")).strip() for key in _LIMIT_KEYS)
    return next((int(text) for text in stated if re.fullmatch(r"[1-9][0-9]{1,3}", text)), default)


def _is_on(settings: _Settings, key: str, default: bool) -> bool:
    return str(settings.get(key, default)).lower() in ("true", "1", "yes")


@query
def _tools_in(project: Project, folder: Path) -> dict[str, _Settings]:
    tools: dict[str, _Settings] = {}
    for name in (*_WHOLE_FILES, *_SHARED_FILES):
        for tool, settings in _sections(folder / name, _WHOLE_FILES.get(name)):
            tools[tool] = settings | tools.get(tool, {})
    for tool, settings in _hooks(_text(folder / ".pre-commit-config.yaml")):
        tools[tool] = tools.get(tool, {}) | settings
    for heading, settings in _ini(_text(folder / ".editorconfig")):
        if (heading == "*" or re.search(r"\bpy\b", heading)) and "max-line-length" in settings:
            tools["editor"] = settings
    return tools


def _sections(path: Path, owner: str | None) -> Iterator[tuple[str, _Settings]]:
    text = _text(path)
    if path.suffix != ".toml":
        for heading, settings in _ini(text):
            if (tool := owner or heading.removeprefix("tool:").partition(".")[0]) in _TOOLS:
                yield tool, settings
    elif text:
        with suppress(ValueError, RecursionError):
            document = tomli.loads(text)
            tables = {owner: document} if owner else document.get("tool")
            for tool in _TOOLS if isinstance(tables, dict) else ():
                if tables and isinstance(tables.get(tool), dict):
                    yield tool, _flattened(tables[tool])


def _flattened(table: dict[str, Any]) -> _Settings:
    found = {key.replace("_", "-"): value for key, value in table.items() if not isinstance(value, dict)}
    for inner in table.values():
        found = (_flattened(inner) if isinstance(inner, dict) else {}) | found
    return found


def _ini(text: str) -> Iterator[tuple[str, _Settings]]:
    if not text:
        return
    import configparser

    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#",))
    with suppress(configparser.Error):
        parser.read_string(f"[above every heading]\n{text}")
        for heading in parser.sections():
            yield heading, {key.replace("_", "-"): value for key, value in parser.items(heading)}


def _hooks(text: str) -> Iterator[tuple[str, _Settings]]:
    """A tool that only pre-commit names runs with its defaults, and with the hook's arguments."""
    if not text:
        return
    import yaml

    with suppress(yaml.YAMLError, RecursionError, TypeError, KeyError, AttributeError, ValueError):
        for hook in (hook for repository in yaml.safe_load(text)["repos"] for hook in repository["hooks"]):
            if (tool := hook["id"].partition("-")[0]) in _TOOLS:
                words = " ".join(word for word in map(str, hook.get("args", ())))
                words = re.sub(r"(?<!\S)-l[ =]?", "--line-length=", words)
                yield tool, dict(re.findall(r"--([\w-]+)[ =]([^-\s]\S*)", words))


def _text(path: Path) -> str:
    return decode_loosely(glance(path)).removeprefix("\ufeff")
