"""Which code this is: the release's number, and a digest that any change to the code moves."""

import hashlib
from functools import cache
from pathlib import Path

VERSION = "0.2.0"  # pyproject.toml reads it from here


@cache
def code_digest() -> str:
    """Of the package's Python files, wherever they lie and whichever line ends they have."""
    package, digest = Path(__file__).parent, hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        digest.update(name.encode() + (package / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
