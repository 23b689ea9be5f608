import ast
import re
from functools import cache
from graphlib import TopologicalSorter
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


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


@cache
def imports():
    """What each module imports, also inside a function or only for its types."""
    paths = {name_of(path): path for path in (ROOT / "lufe_edge").rglob("*.py")}
    found = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                found[module] |= {name if name in paths else node.module for name in names}
            elif isinstance(node, ast.Import):
                found[module] |= {alias.name for alias in node.names}
    return found


def is_within(module, packages):
    return f"{module}.".startswith(tuple(f"{package}." for package in packages))


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    forbidden = [f"lufe_edge.{above}" for above in LAYERS[: LAYERS.index(layer)]]
    if layer in ("model", "codegen", "device"):
        forbidden += ["sklearn", "cvxopt", "lufe_edge.learn"]
    modules = [module for module in imports() if is_within(module, [f"lufe_edge.{layer}"])]
    assert modules
    assert [(m, name) for m in modules for name in imports()[m] if is_within(name, forbidden)] == []


def test_no_import_runs_in_a_circle():
    TopologicalSorter(imports()).prepare()  # raises CycleError, which names the modules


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
