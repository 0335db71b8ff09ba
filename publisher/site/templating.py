"""The Jinja environment: a workspace's own templates override the built-in ones."""

from base64 import b64encode
from collections.abc import Callable, Mapping, MutableMapping
from functools import lru_cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import BytecodeCache, Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from evidence.settings import Site
from publisher.site import filters, findings
from publisher.site.answers import is_linkable
from publisher.site.charts import marks

TEMPLATES = "site_templates"

_SELF_CONTAINED = Markup("""\
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
script-src {script}; style-src {style}; img-src data:; base-uri 'none'; form-action 'none'">
<link rel="icon" href="data:,">
<style>{css}</style>
""")


class _Compiled(BytecodeCache):
    """Compiling takes longer than a small site takes to render, so a process does it once."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


class SiteEnvironment(Environment):
    depth = 0
    """How many folders down the page being written is."""

    def url(self, *folders: str, file: str = "") -> str:
        """Relative to the page being written, so that the site works under any path."""
        return "../" * self.depth + _quoted(folders, file) or "./"

    def answers_url(
        self, snapshot: str, row: Mapping[str, Any], show: str, **filters: object
    ) -> str:
        """The address that lists the answers behind a count.

        `row` gives the category and, if it has them, the platform and product. docs/answers.md
        lists the filters.
        """
        subject = {"category": row.get("category"), "platform": row.get("platform")}
        query = {"snapshot": snapshot, **subject, "product": row.get("product_slug"), "show": show}
        pairs = [_parameter(*pair) for pair in (query | filters).items() if pair[1] is not None]
        return f"{'../' * self.depth}answers/?{'&'.join(pairs)}"

    def self_contained(self, site: Site, caller: Callable[[], str], script: str = "") -> Markup:
        """Inline the site's styles and the calling block's, for a page that is sent as one file.
        Its content security policy lets it load nothing else, and run no script but this one."""
        assert self.loader
        shared, *_ = self.loader.get_source(self, "static/site.css")
        css = "\n".join([shared, self.get_template("theme.css").render(site=site), caller()])
        scripts = _hash_source(script) if script else Markup("'none'")
        return _SELF_CONTAINED.format(script=scripts, style=_hash_source(css), css=Markup(css))

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja would chain the two, and then copy the chain slowly for every page and import."""
        return {**self.globals, **d} if d else self.globals

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Look up a row's key first, for speed. Jinja would first try an attribute, and fail."""
        if isinstance(obj, dict) and attribute in obj and attribute not in _DICTIONARY_METHODS:
            return obj[attribute]
        return super().getattr(obj, attribute)


_COMPILED = _Compiled()
_DICTIONARY_METHODS = frozenset(dir(dict))


def template_folders(root: Path) -> list[Path]:
    """A file is taken from the first of these folders that has it."""
    return [root / TEMPLATES, Path(str(files(TEMPLATES)))]


def environment(root: Path) -> SiteEnvironment:
    jinja = SiteEnvironment(
        loader=FileSystemLoader(template_folders(root), encoding="utf-8-sig"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_COMPILED,
    )
    for function in filters.FILTERS:
        jinja.filters[function.__name__] = function
    jinja.globals["wording"] = findings
    jinja.globals["marks"] = marks
    jinja.tests["linkable"] = is_linkable
    jinja.globals["url"] = jinja.url
    jinja.globals["answers_url"] = jinja.answers_url
    jinja.globals["self_contained"] = jinja.self_contained
    return jinja


@lru_cache(maxsize=1 << 12)
def _quoted(folders: tuple[str, ...], file: str) -> str:
    return quote("".join(f"{name}/" for name in folders) + file)


@lru_cache(maxsize=1 << 12)
def _parameter(name: str, value: object) -> str:
    return f"{name}={quote(str(value), safe='')}"


def _hash_source(text: str) -> Markup:
    """How a content security policy names an inline script or style."""
    return Markup("'sha256-{}'").format(b64encode(sha256(text.encode()).digest()).decode())
