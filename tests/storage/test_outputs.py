import sqlite3
import sys
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import numpy as np
import pytest

from fragwi.errors import SettingsError
from fragwi.gallery.upkeep import export_gallery
from fragwi.storage.database import file_address
from fragwi.storage.outputs import OutputKind

NOTE = OutputKind("a note", (".txt",), b"by us")


@pytest.mark.parametrize(
    "earlier", [b"", b"by us" + bytes(10**5), bytes(10**5) + b"by us"], ids=len
)
def test_an_earlier_output_or_an_empty_file_is_replaced(tmp_path, earlier):
    (tmp_path / "a.TXT").write_bytes(earlier)
    NOTE.write(tmp_path / "a.TXT", b"new, by us")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new, by us"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_nothing_else_is_replaced(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    (tmp_path / "folder.txt").mkdir()
    (tmp_path / "link.txt").symlink_to("mine.txt")
    (tmp_path / "broken.txt").symlink_to("nowhere")
    for path in list(tmp_path.iterdir()):
        with pytest.raises(SettingsError, match="is not a note by fragwi, so it is not replaced"):
            NOTE.write(path, b"by us")
    assert (tmp_path / "link.txt").read_text() == "mine"


def test_overwriting_an_export_spares_a_users_arrays(gallery, tmp_path):
    for _ in range(2):
        export_gallery(gallery, tmp_path / "a.npz", overwrite=True)
    np.savez(tmp_path / "a.npz", vectors=[1])
    with pytest.raises(SettingsError, match="not replaced"):
        export_gallery(gallery, tmp_path / "a.npz", overwrite=True)


@pytest.mark.parametrize(
    ("path", "address"),
    [
        (PureWindowsPath(r"\\lab\cases\a b.fragwi"), "file:////lab/cases/a%20b.fragwi"),
        (PureWindowsPath(r"C:\cases\50%.fragwi"), "file:///C:/cases/50%25.fragwi"),
        (PurePosixPath("/cases/a?b#c.fragwi"), "file:///cases/a%3Fb%23c.fragwi"),
    ],
)
def test_a_gallerys_address_has_no_host(path, address):
    assert file_address(path) == address


@pytest.mark.skipif(sys.platform == "win32", reason="elsewhere, //a/b is the local /a/b")
def test_sqlite_opens_the_address_of_a_share(tmp_path):
    share = PureWindowsPath(f"/{tmp_path}/a b.fragwi")
    assert share.drive.startswith("\\\\")
    with closing(sqlite3.connect(f"{file_address(share)}?mode=rwc", uri=True)) as database:
        database.execute("CREATE TABLE pages (name)")
    assert (tmp_path / "a b.fragwi").stat().st_size
