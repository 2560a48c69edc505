import ast
import subprocess
import sys
from pathlib import Path

import pytest

import fragwi

ROOT = Path(fragwi.__file__).parent
LAYERS = (
    "parallel",
    "reading",
    "geometry",
    "cleaning",
    "features",
    "encoding",
    "matching",
    "backends",
    "metrics",
    "evidence",
    "hands",
    "storage",
    "gallery",
    "casework",
    "evaluation",
    "synthetic",
    "reporting",
    "workbench",
    "cli",
    "vlac",
)


# `Gallery.identify` is a shortcut to a case, which opens galleries.
SHORTCUT = ("fragwi.gallery.gallery", "fragwi.casework.identification")
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imported_modules(path):
    """Wherever they are imported: for types and inside functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


@pytest.fixture(scope="module")
def imports():
    return {name: MODULES.keys() & set(imported_modules(path)) for name, path in MODULES.items()}


def test_a_package_imports_only_from_those_above_it(imports):
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} <= set(LAYERS)
    levels = {f"fragwi.{layer}": level for level, layer in enumerate(LAYERS)}
    levels["fragwi"] = len(LAYERS)  # the public names; errors and the like lie below every package

    def level(module):
        return levels.get(".".join(module.split(".")[:2]), -1)

    upward = {(a, b) for a, own in imports.items() for b in own if level(b) > level(a)}
    assert upward == {SHORTCUT, ("fragwi.gallery.gallery", "fragwi.casework.results")}


def test_the_only_circle_is_that_of_the_shortcut(imports):
    def reached(start):
        found, waiting = set(), [start]
        while waiting:
            waiting += (new := imports[waiting.pop()] - found)
            found |= new
        return found

    circling = {name for name in imports if name in reached(name)}
    assert circling == {name for name in reached(SHORTCUT[0]) if SHORTCUT[0] in reached(name)}
    assert len(circling) <= 4, circling


def run_python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def test_help_loads_no_heavy_library():
    printed = run_python(
        "import sys; from fragwi.cli.main import cli;"
        "cli(['--help'], standalone_mode=False);"
        "print('loaded', {'numpy', 'cv2', 'numba', 'rich', 'torch'} & set(sys.modules))"
    )
    assert printed.endswith("loaded set()\n")


def test_the_library_prints_nothing_and_leaves_global_settings_alone():
    printed = run_python("""
import logging, sys
import cv2, numpy, PIL.Image, threadpoolctl
def settings():
    blas = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    return blas, cv2.getNumThreads(), logging.root.handlers[:], PIL.Image.MAX_IMAGE_PIXELS
blas, *rest = settings()
import fragwi
from fragwi.synthetic import draw_page
gallery = fragwi.Gallery.from_pages({"a": draw_page(0), "b": draw_page(1)})
assert gallery.identify(draw_page(1, 1))[0].candidates[0].writer == "b"
assert blas.items() <= settings()[0].items() and list(settings()[1:]) == rest
assert not {"fragwi.vlac", "sklearn", "matplotlib"} & set(sys.modules)
""")
    assert printed == ""
