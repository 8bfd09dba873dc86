"""The JavaScript client and form as one file, joined from their modules without Node."""

import base64
import gzip
import hashlib
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

_PACKAGED = Path(__file__).with_name("js")
# A wheel carries a copy of the modules. A checkout serves the live files.
SOURCES = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).resolve().parents[3] / "client/js/src"
ENTRY, PUBLIC_NAMES = "element.js", "index.js"
# Served with its comments, since this is the file that wary people read.
AS_WRITTEN = "randomizer.js"

_LINK = re.compile(r'^(?:import|export) (?:\{([^}]*)\}|\*) from "([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)
_COMMENT = re.compile(r"/\*\*.*?\*/ ?|^ *//[^\n]*", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Script:
    plain: bytes
    gzipped: bytes
    # The value for a script tag's `integrity`.
    integrity: str
    version: str


def integrity_of(content: bytes) -> str:
    return "sha384-" + base64.b64encode(hashlib.sha384(content).digest()).decode()


def script() -> Script:
    return _build(max(path.stat().st_mtime_ns for path in SOURCES.rglob("*.js")))


@lru_cache(maxsize=1)
def _build(last_change: int) -> Script:
    modules: dict[Path, str] = {}
    _collect(SOURCES / ENTRY, modules)
    links = _LINK.findall((SOURCES / PUBLIC_NAMES).read_text(encoding="utf-8"))
    exported = ", ".join(name for names, _ in links for name in re.findall(r"\w+", names))
    plain = "\n".join([*modules.values(), f"export {{ {exported} }};\n"]).encode()
    version = hashlib.sha256(plain).hexdigest()[:16]
    return Script(plain, gzip.compress(plain, mtime=0), integrity_of(plain), version)


def _collect(path: Path, modules: dict[Path, str]) -> None:
    """Add a module after those that it imports. They share one scope, so their names must differ."""
    text = path.read_text(encoding="utf-8")
    for _, link in _LINK.findall(text):
        if (imported := (path.parent / link).resolve()) not in modules:
            _collect(imported, modules)
    code = _EXPORT.sub("", _LINK.sub("", text))
    if path.name != AS_WRITTEN:
        code = "\n".join(filter(None, map(str.strip, _COMMENT.sub("", code).split("\n"))))
    modules[path] = f"// {path.name}\n{code}"
