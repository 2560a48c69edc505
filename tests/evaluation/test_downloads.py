"""Synthetic trees with the real sets' names. Their pages are blank: nothing is encoded here."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from fragwi.errors import ReadError, SettingsError
from fragwi.evaluation import downloads, protocols
from fragwi.evaluation.benchmark import backend_for
from fragwi.evaluation.catalogue import data_manifest, data_manifests
from fragwi.evaluation.downloads import shortfall
from fragwi.evaluation.protocols import make_split
from fragwi.parallel import Workers
from fragwi.reading.page import PageSource

BLANK = cv2.imencode(".png", np.full((40, 40), 255, np.uint8))[1].tobytes()


def tree(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(BLANK)
    return root


def parts(split):
    """Each of train, known and questioned as ``writer:file``."""
    return tuple(
        " ".join(f"{page.writer}:{page.image.stem}" for page in pages)
        for pages in (split.train, split.known, split.questioned)
    )


@pytest.fixture
def iam(tmp_path):
    forms = ["formsA-D/a01-000u", "formsA-D/a01-003u", "formsA-D/a01-007u", "formsA-D/a01-000x"]
    others = ["formsE-H/e01-014", "formsE-H/e01-018", "lines/a01/a01-000u/a01-000u-00"]
    tree(tmp_path, [f"{name}.png" for name in forms + others])
    (tmp_path / "ascii").mkdir()
    (tmp_path / "ascii/forms.txt").write_text(
        "# format: a01-000u 999 2 prt\n#\na01-000u 000 2 prt\na01-000x 001 2 all\n"
        "a01-003u 000 3 prt\na01-007u 000 3 all\ne01-014 207 1 all\ne01-018 207 1 all\n"
    )
    return tmp_path


def test_iam_takes_two_pages_or_two_halves_and_says_that_it_is_a_subset(iam):
    split = make_split("iam", root=iam, protocol="fragment-paper")
    assert parts(split) == (
        "",
        "000:a01-000u 001:a01-000x 207:e01-014",
        "000:a01-003u 001:a01-000x 207:e01-018",
    )
    upper, lower = split.known[1].region, split.questioned[1].region
    assert (upper.top, upper.height, lower.top + lower.height) == (0, lower.top, 40)
    assert split.notes[0] == "This is a subset of iam: 6 of 1539 pages and 3 of 657 writers."
    assert not split.comparable


def test_the_papers_fragment_size_goes_to_its_preset_alone_and_yields_to_the_user(iam):
    split = make_split("iam", root=iam, protocol="fragment-paper")
    assert backend_for(split, "paper").fragment_size == 36
    assert backend_for(split, "paper", fragment_size=20).fragment_size == 20
    assert backend_for(make_split("iam", root=iam), "paper").fragment_size == 33


def test_iam_tests_on_what_the_aachen_manifest_leaves(iam):
    with pytest.raises(SettingsError, match="Aachen"):
        make_split("iam", root=iam, protocol="vlac-paper")
    (iam / "aachen.csv").write_text("path,writer\nformsA-D/a01-000u.png,000\n")
    split = make_split("iam", root=iam, protocol="vlac-paper", train=iam / "aachen.csv")
    assert parts(split)[::2] == (
        "000:a01-000u",
        "001:a01-000x 000:a01-003u 000:a01-007u 207:e01-014 207:e01-018",
    )
    assert split.shared_writers == ["000"]
    assert "1 writer label(s) occur in both" in split.notes[-1]


def test_iam_needs_its_table_of_writers(iam):
    tree(iam, ["formsI-Z/r06-143.png"])
    with pytest.raises(ReadError, match="r06-143"):
        make_split("iam", root=iam)
    (iam / "ascii/forms.txt").unlink()
    with pytest.raises(ReadError, match=r"no forms\.txt"):
        make_split("iam", root=iam)


@pytest.mark.parametrize("releases", [["cropped"], ["full"], ["full", "cropped"]])
def test_cvl(tmp_path, releases):
    texts = {"0001": "1234678", "0052": "12346", "0053": "12346"}
    for writer, own in texts.items():
        part = f"cvl-database-1-1/{'trainset' if writer == '0001' else 'testset'}"
        if "cropped" in releases:
            tree(tmp_path, [f"cvl-database-cropped-1-1/{writer}-{n}-cropped.tif" for n in own])
        if "full" in releases:
            tree(tmp_path, [f"{part}/pages/{writer}-{n}.tif" for n in own])
            tree(tmp_path, [f"{part}/lines/{writer}/{writer}-1-2.tif"])

    def pages(writers, numbers):
        end = "-cropped" * ("cropped" in releases)
        return " ".join(f"{w}:{w}-{n}{end}" for w in writers for n in numbers)

    vlac = pages(["0001"], "1234678"), "", pages(["0052", "0053"], "12346")
    assert parts(make_split("cvl", root=tmp_path)) == vlac
    fragment = "", pages(texts, "123"), pages(texts, "4")
    assert parts(make_split("cvl", root=tmp_path, protocol="fragment-paper")) == fragment


QUWI = [f"000{writer}_{page}.jpg" for writer in (1, 2) for page in (1, 2, 3, 4)]
HISTORICAL_TEST = ["1-IMG_MAX_960242", "1-IMG_MAX_960245", "1001-IMG_MAX_116403"]


@pytest.mark.parametrize(
    ("name", "protocol", "files", "expected"),
    [
        (
            "bfl",
            "fragment-paper",
            [f"BFL/{writer}_0{page}.bmp" for writer in "78" for page in "123"],
            ("", "7:7_01 7:7_02 8:8_01 8:8_02", "7:7_03 8:8_03"),
        ),
        (
            "quwi-ar",
            "fragment-paper",
            QUWI,
            ("", "0001:0001_1 0002:0002_1", "0001:0001_2 0002:0002_2"),
        ),
        (
            "quwi-en",
            "fragment-paper",
            QUWI,
            ("", "0001:0001_3 0002:0002_3", "0001:0001_4 0002:0002_4"),
        ),
        (
            "historical-wi",
            None,
            [
                "icdar17-historicalwi-training-binarized/icdar2017-training-binary/7-IMG_MAX_10038.png",
                *(f"ScriptNet-HistoricalWI-2017-binarized/{page}.jpg" for page in HISTORICAL_TEST),
                *(f"ScriptNet-HistoricalWI-2017-color/{page}.jpg" for page in HISTORICAL_TEST),
            ],
            (
                "7:7-IMG_MAX_10038",
                "",
                "1:1-IMG_MAX_960242 1:1-IMG_MAX_960245 1001:1001-IMG_MAX_116403",
            ),
        ),
        (
            "icdar2013",
            None,
            ["experimental_dataset_2013/027_1.tif"]
            + [
                f"icdar2013_benchmarking_dataset/{page}.tif" for page in ("027_1", "027_2", "028_1")
            ],
            (
                "experimental-027:027_1",
                "",
                "benchmark-027:027_1 benchmark-027:027_2 benchmark-028:028_1",
            ),
        ),
        (
            "firemaker",
            "copied-against-free",
            [f"300dpi/p{page}/{writer}0{page}.tif" for writer in (152, 153) for page in "1234"],
            ("", "152:15201 153:15301", "152:15204 153:15304"),
        ),
        (
            "csafe",
            "across-sittings",
            [
                f"w000{writer}_s0{sitting}_p{prompt}_r01.png"
                for writer in "12"
                for sitting in "123"
                for prompt in ("LND", "PHR", "WOZ")
            ],
            (
                "",
                "w0001:w0001_s01_pLND_r01 w0002:w0002_s01_pLND_r01",
                "w0001:w0001_s03_pWOZ_r01 w0002:w0002_s03_pWOZ_r01",
            ),
        ),
    ],
)
def test_names_give_writers_and_parts(tmp_path, name, protocol, files, expected):
    root = tree(tmp_path / "experimental-training" / "download", files)
    assert parts(make_split(name, root=root, protocol=protocol)) == expected


def test_the_arabic_contest_takes_its_questioned_writers_from_a_manifest(tmp_path):
    tree(tmp_path, ["training/001_1.png", "training/002_1.png", "test/001.png"])
    with pytest.raises(SettingsError, match=r"questioned\.csv"):
        make_split("icfhr2012-arabic", root=tmp_path, protocol="contest")
    (tmp_path / "questioned.csv").write_text("path,writer\ntest/001.png,002\n")
    split = make_split("icfhr2012-arabic", root=tmp_path, protocol="contest")
    assert parts(split) == ("", "001:001_1 002:002_1", "002:001")


def test_quwi_paragraphs_come_from_a_manifest(tmp_path):
    tree(tmp_path, [f"{name}.png" for name in "vwxyz"])
    (tmp_path / "all.csv").write_text("path,writer\nz.png,1\ny.png,1\nx.png,1\nv.png,2\nw.png,2\n")
    split = make_split("quwi-ar", root=tmp_path / "all.csv", protocol="fragment-paper")
    assert parts(split) == ("", "1:z 1:y 2:v", "1:x 2:w")
    assert backend_for(split, "paper").fragment_size == 39


def test_only_a_whole_set_goes_without_a_note():
    pages = [PageSource(None, "", writer=str(number // 3)) for number in range(948)]
    assert shortfall(data_manifest("bfl"), pages[:945]) is None
    assert "944 of 945 pages" in shortfall(data_manifest("bfl"), pages[:944])
    assert "another release" in shortfall(data_manifest("bfl"), pages)


@pytest.fixture
def names_only(monkeypatch, tmp_path):
    """A split of a whole download, of which only the names exist."""
    monkeypatch.setattr(protocols, "crop_form", lambda page, crop: page)

    def split(name, files, **choices):
        monkeypatch.setattr(downloads, "walk", lambda root: [root / file for file in files])
        monkeypatch.setattr(Path, "resolve", lambda path: path)
        return make_split(name, root=tmp_path, workers=Workers(1), **choices)

    return split


@pytest.mark.parametrize(
    ("train", "test", "comparable"),
    [
        ("train/binarized", "test/binarized", True),
        ("Training", "Training/test", True),
        ("", "", False),
    ],
)
def test_historical_wi_is_comparable_only_with_its_training_pages(
    names_only, train, test, comparable
):
    files = [Path(train, f"{n // 3}-IMG_{n}.png") for n in range(1182)]
    files += [Path(test, f"{1000 + n // 5}-IMG_{n}.png") for n in range(3600)]
    split = names_only("historical-wi", files)
    assert (split.comparable, len(split.train)) == (comparable, 1182 * comparable)
    reason = "the train part has 0 pages by 0 writers, and theirs 1182 pages by 394 writers"
    assert (reason in " ".join(split.notes)) != comparable


def test_iam_with_three_training_forms_is_not_comparable(names_only, tmp_path):
    forms = {f"a{n // 1000:02}-{n % 1000:03}": n % 657 for n in range(1539)}
    (tmp_path / "forms.txt").write_text("".join(f"{form} {n}\n" for form, n in forms.items()))
    files = [f"{form}.png" for form in forms]
    train = {str(n): tree(tmp_path, [files[n]]) / files[n] for n in range(3)}
    split = names_only("iam", [*files, "forms.txt"], protocol="vlac-paper", train=train)
    assert not split.comparable
    assert "3 pages by 3 writers, and theirs 747 pages by 283 writers" in split.notes[0]
    assert names_only("iam", [*files, "forms.txt"], protocol="fragment-paper").comparable


@pytest.mark.parametrize("protocol", ["vlac-paper", "fragment-paper"])
def test_cvl_is_whole_with_or_without_its_two_blank_pages(names_only, protocol):
    texts = {writer: "1234678" if writer < 227 else "12346" for writer in range(200, 510)}
    files = {f"{writer:04}-{text}-cropped.tif" for writer in texts for text in texts[writer]}
    blank = {"0431-3-cropped.tif", "0431-4-cropped.tif"}
    assert len(files) == 1604
    for download in (files, files - blank):
        split = names_only("cvl", download, protocol=protocol)
        assert split.comparable
        assert blank.isdisjoint(page.image.name for page in split.known + split.questioned)
    assert not names_only("cvl", files - {"0432-1-cropped.tif"}, protocol=protocol).comparable
    assert not names_only("cvl", files, protocol=protocol, max_writers=200).comparable


def test_published_figures_come_with_their_counts():
    for each in data_manifests().values():
        assert all(own.counts for own in each.protocols.values() if own.published), each.name


def test_a_default_protocol_is_always_leave_one_out():
    assert len(data_manifests()) == 10
    for each in data_manifests().values():
        if each.default_protocol != "leave-one-out":
            assert each.protocols[each.default_protocol].kind == "leave-one-out"


def test_wrong_names_and_roots_say_what_to_do(tmp_path):
    with pytest.raises(SettingsError, match="needs --root"):
        make_split("historical-wi")
    with pytest.raises(SettingsError, match="bfl, csafe, cvl"):
        make_split("khatt", root=tmp_path)
    with pytest.raises(ReadError, match="named like 15201"):
        make_split("firemaker", root=tmp_path)
    with pytest.raises(SettingsError, match="fragment-paper"):
        make_split("bfl", root=tmp_path, protocol="mine")
