import ast
import subprocess
import sys
from pathlib import Path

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
    "storage",
    "gallery",
    "casework",
    "evaluation",
    "synthetic",
    "reporting",
    "cli",
    "vlac",
)


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (name.split(".")[1] for name in names if name.startswith("fragwi."))


def test_a_package_imports_only_from_those_above_it():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(LAYERS)
    upward = [
        f"{path.relative_to(ROOT)} imports {package}"
        for level, layer in enumerate(LAYERS)
        for path in (ROOT / layer).rglob("*.py")
        for package in imported_packages(path)
        if package in LAYERS[level + 1 :]
    ]
    assert set(upward) <= {"gallery/gallery.py imports casework"}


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
