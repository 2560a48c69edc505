"""One page, of the case or of the archive. Pages are asked for by key, and never by path."""

import zlib
from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, render_template, request, url_for

from fragwi.errors import ReadError
from fragwi.reading.page import PageSource
from fragwi.reading.regions import parse_region
from fragwi.reporting.spreadsheet import csv_text
from fragwi.workbench import parts, pictures
from fragwi.workbench.pictures import Picture, Place
from fragwi.workbench.views.common import desk, download

screens = Blueprint("pages", __name__, url_prefix="/<any(case, archive):area>/page/<key>")
_MATCHES = 12


def source_of(area: str, key: str) -> PageSource:
    if area == "archive":
        now = desk.archive.required()
        return now.gallery.sources[now.row(key)]
    if (sheet := desk.filing.sheet(key)).source is None:
        raise ReadError(sheet.problem)
    return sheet.source


@screens.app_template_global()
def address_of(view: str, area: str, key: str) -> str:
    """It changes with the page's boxes, so that the browser asks again."""
    source = source_of(area, key)
    version = zlib.crc32(ascii((source.region, source.omit)).encode())
    return url_for(f"pages.{view}", area=area, key=key, v=None if view == "whole" else version)


def served(picture: Picture) -> Response:
    headers = {"X-Box": " ".join(map(str, picture.box))}
    return Response(picture.content, mimetype=picture.mimetype, headers=headers)


@screens.get("")
def page(area: str, key: str) -> str:
    source_of(area, key)
    if area == "case":
        sheet, writers = desk.filing.sheet(key), desk.filing.writers().values()
        trays = desk.filing.tray("unsorted"), desk.filing.tray("questioned"), *writers
        keys: Any = [each.key for tray in trays for each in tray if each.source]
        values: dict[str, Any] = {"sheet": sheet, "name": sheet.name, "row": keys.index(key)}
    else:
        now = desk.archive.required()
        keys, row = now.gallery.fingerprints, now.row(key)
        values = {"now": now, "name": now.page_name(row), "row": row}
    return render_template(f"{area}_page.html", area=area, key=key, keys=keys, **values)


@screens.get("/thumbnail")
def thumbnail(area: str, key: str) -> Response:
    return served(pictures.thumbnail(Place.of(source_of(area, key))))


@screens.get("/whole")
def whole(area: str, key: str) -> Response:
    return served(pictures.scan(Place.of(source_of(area, key)).whole))


@screens.get("/used")
def used(area: str, key: str) -> Response:
    """The page without what its boxes leave out."""
    return served(pictures.scan(Place.of(source_of(area, key))._replace(use_layout=False)))


@screens.get("/ink")
def ink(area: str, key: str) -> Response:
    return served(pictures.cleaned(Place.of(source_of(area, key))).ink)


@screens.get("/lines")
def lines(area: str, key: str) -> Response:
    now = desk.archive.required()
    record = replace(now.gallery.records[now.row(key)], writer=None)
    return served(pictures.lines(Place.of(source_of(area, key)), record))


@screens.get("/hands")
def hands(area: str, key: str) -> str:
    """As they were found along the archive, or else from this page alone."""
    along = area == "archive" and desk.changes.along(desk.archive.required())
    found = (along and along.page(key)) or parts.of_page(Place.of(source_of(area, key)))
    return render_template("page_hands.html", parts=found)


@screens.get("/facts")
def facts(area: str, key: str) -> str:
    return render_template("facts.html", cleaned=pictures.cleaned(Place.of(source_of(area, key))))


@screens.get("/like")
def like(area: str, key: str) -> Any:
    """As ``fragwi search --region``. The page's own match is no news, and is not listed."""
    now, source = desk.archive.required(), source_of(area, key)
    if box := request.args.get("box"):
        source = replace(source, region=parse_region(box), omit=())
    (found,) = now.gallery.search(source, top=_MATCHES + 1, workers=desk.workers)
    own = found.record.sha256, found.record.number
    matches = [
        (now.row(each.record.fingerprint), each)
        for each in found.matches
        if (each.record.sha256, each.record.number) != own
    ][:_MATCHES]
    if "csv" not in request.args:
        export = url_for(".like", area=area, key=key, box=box, csv=1)
        return render_template("like.html", now=now, found=found, matches=matches, export=export)
    rows = [
        (rank, each.record.name, each.record.number, now.names[row], each.score)
        for rank, (row, each) in enumerate(matches, 1)
    ]
    return download(csv_text(("rank", "path", "page", "hand", "score"), rows), "matches.csv")
