import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = [
    "cli",
    "api",
    "report",
    "study",
    "training",
    "evaluation",
    "device",
    "codegen",
    "learn",
    "data",
    "model",
]


def imported(layer):
    for path in (ROOT / "lufe_edge" / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    forbidden = [f"lufe_edge.{above}" for above in LAYERS[: LAYERS.index(layer)]]
    if layer in ("model", "codegen", "device"):
        forbidden += ["sklearn", "cvxopt", "lufe_edge.learn"]
    prefixes = tuple(f"{name}." for name in forbidden)
    assert [name for name in imported(layer) if f"{name}.".startswith(prefixes)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_between_the_docs_lead_somewhere():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
        for path, anchor in links:
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []
