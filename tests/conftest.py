"""Synthetic pages, cases and galleries that all tests share. Copy one before changing it."""

import shutil

import pytest

import fragwi
from fragwi.synthetic import write_case, write_writers


@pytest.fixture(scope="session")
def case(tmp_path_factory):
    """Four known writers with two specimens each, and one questioned note by each of them."""
    return write_case(tmp_path_factory.mktemp("case"))


@pytest.fixture(scope="session")
def population_folder(tmp_path_factory):
    """Thirty writers with two pages each, none of whom is in `case`."""
    return write_writers(tmp_path_factory.mktemp("population"), range(100, 130), lines=4)


@pytest.fixture(scope="session")
def population(population_folder):
    """A gallery of `population_folder`. It keeps its calibration once a test has needed it."""
    return fragwi.Gallery.from_pages(population_folder)


@pytest.fixture(scope="session")
def gallery(case):
    """The known writers of `case`, under the default preset."""
    return fragwi.Gallery.from_pages(case.known)


@pytest.fixture(scope="session")
def run_fragwi():
    """Run the command in this process. The result has `exit_code`, `stdout` and `stderr`."""
    from click.testing import CliRunner

    from fragwi.cli.main import cli

    def run(*arguments):
        return CliRunner().invoke(cli, [str(word) for word in arguments], catch_exceptions=False)

    return run


@pytest.fixture(scope="module")
def browser():
    """Chromium, through Playwright. Its event loop must not outlive the module that needs it."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
