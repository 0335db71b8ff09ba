"""The Jinja environment: a workspace's own templates, over the built-in ones."""

from importlib.resources import files
from pathlib import Path

from jinja2 import BytecodeCache, Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket

from publisher.site import filters
from publisher.site.answers import is_linkable

TEMPLATES = "site_templates"


class _Compiled(BytecodeCache):
    """Compiling takes longer than a small site takes to render, so a process does it once."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _Compiled()


def layers(root: Path) -> list[Path]:
    """The first that holds a file wins."""
    return [root / TEMPLATES, Path(str(files(TEMPLATES)))]


def environment(root: Path) -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(layers(root), encoding="utf-8-sig"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_COMPILED,
    )
    for wording in (filters.day, filters.points, filters.percent, filters.counted, filters.listed):
        jinja.filters[wording.__name__] = wording
    jinja.tests["linkable"] = is_linkable
    return jinja
