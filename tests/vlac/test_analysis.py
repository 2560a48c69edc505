"""The commands for figures 3 and 4, on pages whose writing is made up."""

import json

import numpy as np
import pytest
from PIL import Image

from fragwi.vlac.backend import VlacBackend
from fragwi.vlac.local import Tokens
from fragwi.vlac.writing import VlacWriting

HASH = "sha256:" + "0" * 64
METHOD = ("--recognizer", HASH, "--features", HASH)
TEXT = "aaaabbcdefghijkl$"


@pytest.fixture
def split(monkeypatch, tmp_path):
    """A page's first pixels name its writer and number. Later characters show the hand less."""

    def extract(backend, page):
        writer, number = page.pixels[0, :2].tolist()
        if (writer, number) == (30, 1):
            return VlacWriting((), "The page is blank.")
        hand = np.random.default_rng(writer).normal(size=(256, 6))[[ord(c) for c in TEXT]]
        noise = np.random.default_rng([writer, number, 1]).normal(size=hand.shape)
        values = hand + noise * np.linspace(0.3, 3, len(TEXT))[:, None]
        boxes, owners = np.ones((len(TEXT), 4)), np.arange(len(TEXT))
        return VlacWriting((), None, tuple(TEXT), boxes, Tokens(values), values[:, :2], owners)

    monkeypatch.setattr(VlacBackend, "extract", extract)
    for writer in range(32):
        folder = tmp_path / ("train" if writer < 20 else "test") / str(writer)
        folder.mkdir(parents=True)
        for number in range(2):
            Image.fromarray(np.uint8([[writer, number]] * 2)).save(folder / f"{number}.png")
    return tmp_path / "test", "--train", tmp_path / "train", *METHOD, "--jobs", 1


def test_characters_lists_each_with_its_count_and_its_worth(split, run_fragwi, tmp_path):
    plot = tmp_path / "4.svg"
    done = run_fragwi("vlac", "characters", *split, "--format", "json", "--plot", plot)
    rows = {row["character"]: row for row in json.loads(done.stdout)}
    assert rows.keys() == set(TEXT) and next(iter(rows)) == "a"
    assert (rows["b"]["count"], rows["b"]["frequency"]) == (80, 0.5)
    assert rows["a"]["map"] > 0.9 > 0.3 > rows["$"]["map"]
    assert [row["selected"] for row in rows.values()] == [True] * 8 + [False] * 5
    assert "ranked on 40 pages" in done.stderr and "<!-- $ -->" in plot.read_text()


@pytest.mark.parametrize("classifier", ["knn", "ridge"])
def test_selection_gives_for_a_tau_what_the_benchmark_gives(split, run_fragwi, classifier):
    options = (*split, "--classifier", classifier, "--format", "json")
    plot = split[0].with_name("3.svg")
    done = run_fragwi("vlac", "selection", *options, *("--plot", plot) * (classifier == "knn"))
    rows = json.loads(done.stdout)
    assert [row["n"] for row in rows if row["tau"] is None] == list(range(1, 14))
    by_tau = {row["tau"]: row for row in rows}
    assert (by_tau[0.05]["n"], by_tau[1]["n"]) == (13, 8)
    assert by_tau[0.05]["map"] != by_tau[1]["map"]
    for tau in (0.05, 1):
        measured = run_fragwi("benchmark", *options, "--preset", "vlac", "--tau", tau).stdout
        assert by_tau[tau]["map"] == pytest.approx(json.loads(measured)["metrics"]["map"], abs=1e-4)
    assert "The page is blank" in done.stderr and plot.exists() == (classifier == "knn")


def test_what_cannot_be_ranked_is_refused(split, run_fragwi):
    for arguments, message in [
        (("selection", split[0], *METHOD), "give --train"),
        (("characters", split[0], *METHOD), "needs 20 writers"),
        (("characters", *split, "--aggregation", "sum"), "aggregation vlac"),
        (("characters", split[0], "--preset", "paper"), "Only the preset vlac"),
    ]:
        done = run_fragwi("vlac", *arguments)
        assert done.exit_code and message in done.stderr
