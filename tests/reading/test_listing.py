import os
import sys
from pathlib import Path

import pytest
from PIL import Image

from fragwi.errors import ReadError, SettingsError
from fragwi.reading import list_pages, read_page


@pytest.fixture
def make(tmp_path):
    def make_images(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("L", (4, 4)).save(tmp_path / name, "PNG")
        return tmp_path

    return make_images


def labelled(listing):
    assert not listing.unreadable
    return [(Path(source.name).name, source.writer) for source in listing.sources]


def test_the_top_subfolder_is_the_writer_and_order_is_by_name(make):
    folder = make("bo/2.png", "007/diary/1901/b.png", "loose.png", "007/a.PNG", "bo/1")
    assert labelled(list_pages(folder)) == [
        ("a.PNG", "007"),
        ("b.png", "007"),
        ("1", "bo"),
        ("2.png", "bo"),
        ("loose.png", None),
    ]


def test_order_does_not_follow_the_file_system(make, monkeypatch):
    folder = make("a/1.png", "a/2.png", "b/1.png")
    expected, scandir = labelled(list_pages(folder)), os.scandir

    class Backwards:
        def __init__(self, path):
            self.entries = list(scandir(path))[::-1]

        def __enter__(self):
            return self.entries

        def __exit__(self, *error):
            pass

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", Backwards)
        assert labelled(list_pages(folder)) == expected


def test_clutter_and_sidecars_are_no_pages(make):
    folder = make("a/1.png", "a/._1.png", "__MACOSX/a/1.png", "a/@eaDir/t.jpg", ".Trash/2.png")
    for name in (".DS_Store", "Thumbs.db", "1.xml", "1.txt"):
        (folder / "a" / name).write_text("text")
    listing = list_pages(folder)
    assert labelled(listing) == [("1.png", "a")]
    assert listing.ignored == (str(folder / "a" / "1.txt"),)


def test_a_writers_folder_without_pages_is_reported(make):
    folder = make("ann/1.png")
    (folder / "bo").mkdir()
    assert list_pages(folder).ignored == (str(folder / "bo"),)
    for number in range(6):
        (folder / "ann" / f"{number}.txt").write_text("a transcription")
    (note,) = list_pages(folder).notes
    assert f": {folder / 'bo'}, " in note and note.endswith(" and 2 more.")
    assert list_pages(folder / "ann/1.png").notes == ()


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and names of any bytes")
def test_links_and_odd_names(make):
    folder = make("known/a/1.png", "elsewhere/2.png", os.fsdecode(b"known/M\xfcller/3.png"))
    (folder / "known/b").symlink_to(folder / "elsewhere")
    (folder / "known/a/up").symlink_to(folder / "known")
    (folder / "known/a/gone.png").symlink_to(folder / "nowhere")
    listing = list_pages(folder / "known")
    assert [source.writer for source in listing.sources] == ["M\\udcfcller", "a", "b"]
    assert read_page(listing.sources[0]).pixels.shape == (4, 4)
    assert [Path(bad.name).name for bad in listing.unreadable] == ["gone.png"]


def test_deep_folders(make):
    deep = make("a.png")
    for _ in range(300):
        (deep := deep / "d").mkdir()
    folder = make(deep / "b.png")
    assert labelled(list_pages(folder)) == [("a.png", None), ("b.png", "d")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_folder_is_entered_once_however_many_links_lead_to_it(make):
    folder = make("24/a.png")
    for number in reversed(range(24)):
        (folder / str(number)).mkdir()
        for link in "xy":
            (folder / str(number) / link).symlink_to(folder / str(number + 1))
    assert labelled(list_pages(folder)) == [("a.png", "24")]
    assert labelled(list_pages({"ann": folder / "0"})) == [("a.png", "ann")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_links_never_choose_between_writers(make):
    folder = make("known/zoe/1.png", "known/.store/2.png", "elsewhere/3.png")
    links = {"alias": "known/zoe", "bo": "known/.store", "cy": "elsewhere", "di": "elsewhere"}
    for link, target in links.items():
        (folder / "known" / link).symlink_to(folder / target)
    listing = list_pages(folder / "known")
    expected = [("2.png", "bo"), ("3.png", "cy"), ("3.png", "di"), ("1.png", "zoe")]
    assert labelled(listing) == expected
    assert listing.ignored == (str(folder / "known/alias"),)


def test_bad_inputs_do_not_hide_good_ones(make):
    folder = make("a.png")
    (folder / "empty").mkdir()
    listing = list_pages([folder / "gone.png", folder / "a.png", folder / "empty", ""])
    assert [source.name for source in listing.sources] == [str(folder / "a.png")]
    assert [bad.reason for bad in listing.unreadable] == [
        f"{folder / 'gone.png'} does not exist.",
        f"The folder {folder / 'empty'} holds no images or PDFs.",
        "An empty path names no pages.",
    ]


@pytest.mark.parametrize("pattern", ["^[^_]+", r"^(\w+?)(_\d)?\.png$", r"x(y)|^(\d+)"])
def test_writer_pattern(make, pattern):
    folder = make("box/007_1.png", "007.png")
    expected = [("007.png", "007"), ("007_1.png", "007")]
    assert labelled(list_pages(folder, writer_pattern=pattern)) == expected


def test_a_name_that_the_pattern_misses_is_named(make):
    (bad,) = list_pages(make("12-a.png", "note.png"), writer_pattern=r"^(\d+)-").unreadable
    assert "finds no writer in" in bad.reason and "note.png" in bad.reason


def test_mappings_lists_and_images(make, picture):
    folder = make("x/a.png")
    pages = {7: [picture, Image.fromarray(picture)], "bo": folder, "cy": folder.glob("x/*")}
    assert labelled(list_pages(pages, writer_pattern="a")) == [
        ("image 1", "7"),
        ("image 2", "7"),
        ("a.png", "bo"),
        ("a.png", "cy"),
    ]
    assert "'di' was given no pages" in list_pages({"di": []}).unreadable[0].reason


def test_labels_that_look_alike_are_one_writer(picture):
    names = ["O'Neil Zoë", "O\u2019Neil\xa0Zoe\u0308 ", "o'neil zoë"]
    listing = list_pages(dict.fromkeys(names, picture))
    assert [source.writer for source in listing.sources] == [names[0], names[0], names[2]]


@pytest.mark.parametrize(
    ("pages", "options"), [(3, {}), (None, {}), (b"\x89PNG", {}), ([], {"writer_pattern": "("})]
)
def test_wrong_arguments(pages, options):
    with pytest.raises(SettingsError):
        list_pages(pages, **options)


def test_an_error_names_a_few_of_many_missing_files_and_counts_them(tmp_path):
    (tmp_path / "a.csv").write_text("path\n" + "".join(f"{n}.png\n" for n in range(1205)))
    with pytest.raises(ReadError, match=r"4\.png does not exist\. 1,200 more cannot be") as raised:
        list_pages(tmp_path / "a.csv").complete()
    assert str(raised.value).count("does not exist") == 5
