"""A sheet has three lines of writing that its layout outlines, and a fourth that it does not."""

import cv2
import numpy as np
import pytest
from PIL import Image

from fragwi.errors import ReadError
from fragwi.reading import list_pages, read_page

TOPS = (40, 100, 160)
PAGE_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"


def sheet(tops=(*TOPS, 330)):
    pixels = np.full((400, 600), 240, np.uint8)
    text = "some manuscript was seen here"
    scale = min(430 / cv2.getTextSize(text, 0, 1, 2)[0][0], 1)  # OpenCV 4's font is wider
    for top in tops:
        cv2.putText(pixels, text, (55, top + 30), 0, scale, 20, 2)
    return pixels


def corners(top, scale=1):
    box = [(50, top), (550, top), (550, top + 40), (50, top + 40)]
    return [(x * scale, y * scale) for x, y in box]


def points(pairs):
    return " ".join(f"{x},{y}" for x, y in pairs)


def line(top, scale=1, extra=""):
    return f'<TextLine {extra}><Coords points="{points(corners(top, scale))}"/></TextLine>'


def page_xml(body, size=(600, 400), image="a.png"):
    sized = f'imageWidth="{size[0]}" imageHeight="{size[1]}"' if size else ""
    page = f'<Page imageFilename="{image}" {sized}>{body}</Page>'
    return f'<PcGts xmlns="{PAGE_NAMESPACE}">{page}</PcGts>'


def alto(*bodies, scale=1, unit="pixel"):
    size = f'WIDTH="{600 * scale}" HEIGHT="{400 * scale}"'
    pages = "".join(f"<Page {size}>{body}</Page>" for body in bodies)
    description = f"<Description><MeasurementUnit>{unit}</MeasurementUnit></Description>"
    return f"<alto>{description}<Layout>{pages}</Layout></alto>"


def alto_box(tag, top, scale=1):
    left, top, width, height = (scale * side for side in (50, top, 500, 40))
    return f'<{tag} HPOS="{left}" VPOS="{top}" WIDTH="{width}" HEIGHT="{height}"/>'


def each_line(make):
    return "".join(map(make, TOPS))


def old_line(top):
    inner = "".join(f'<Point x="{x}" y="{y}"/>' for x, y in corners(top))
    return f"<TextLine><Coords>{inner}</Coords></TextLine>"


def alto_polygon(top):
    flat = points(corners(top)).replace(",", " ")
    return f'<TextLine><Shape><Polygon POINTS="{flat}"/></Shape></TextLine>'


def line_tops(page):
    return [round(polygon[:, 1].min()) for polygon in page.lines]


def assert_only_three_lines_are_kept(page):
    assert page.text_mask[sheet(TOPS) < 128].all()
    assert not page.text_mask[300:].any()
    assert page.record.note is None


LINES = each_line(line)
USELESS = """<TextRegion><Coords points="5,5"/><TextLine/><TextLine><Coords/></TextLine>
<TextLine><Coords points="1,2 3"/></TextLine><TextLine><Coords points="1,1 5,5 9,9"/></TextLine>
<TextLine><Coords points="0,0 1e99,0 5,5"/></TextLine></TextRegion>"""
NEGATIVE = '<Coords points="-30,-5 700,-5 700,220 -30,220"/>'


@pytest.fixture
def read_with(tmp_path, read):
    def read_sheet(xml, name="a.xml", encoding="utf-8", **options):
        if not (tmp_path / "a.png").exists():
            Image.fromarray(sheet()).save(tmp_path / "a.png")
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(xml, encoding)
        return read(tmp_path / "a.png", **options)

    return read_sheet


@pytest.mark.parametrize(
    "xml",
    [
        page_xml(f"<TextRegion>{LINES}</TextRegion>"),
        page_xml(f"{USELESS}<TextRegion>{NEGATIVE}{LINES}</TextRegion>"),
        page_xml(each_line(old_line)),
        page_xml(LINES, size=None),
        page_xml(each_line(lambda top: line(top, 3.5)), (2100, 1400), "master_0001.tif"),
        alto(each_line(alto_polygon) + alto_box("TextBlock", 330)),
        alto(each_line(lambda top: alto_box("TextLine", top, 0.8)), scale=0.8, unit="mm10"),
        '<!DOCTYPE alto SYSTEM "missing.dtd">' + alto(each_line(alto_polygon)),
    ],
)
def test_real_kinds_of_export(read_with, tmp_path, xml):
    page = read_with(xml)
    assert page.record.layout == str(tmp_path / "a.xml")
    assert np.allclose(page.lines, [corners(top) for top in TOPS])
    assert_only_three_lines_are_kept(page)


@pytest.mark.parametrize("name", ["a.XML", "a.png.xml", "a.alto.xml", "page/a.xml"])
def test_where_the_file_may_lie(read_with, name):
    assert_only_three_lines_are_kept(read_with(page_xml(LINES), name, "utf-16"))


def test_regions_without_lines(read_with):
    page = read_with(page_xml(f"<TextRegion>{NEGATIVE}</TextRegion>"))
    assert page.lines == ()
    assert_only_three_lines_are_kept(page)


@pytest.mark.parametrize("ends", [(50, 550), (550, 50)])
def test_lines_with_only_a_baseline(read_with, ends):
    def baseline(top):
        return f'<TextLine><Baseline points="{points((x, top + 30) for x in ends)}"/></TextLine>'

    page = read_with(page_xml(each_line(baseline)))
    assert line_tops(page) == [28, 88, 148]
    assert_only_three_lines_are_kept(page)


def test_reading_order(read_with):
    order = """<ReadingOrder><OrderedGroup><RegionRefIndexed index="10" regionRef="late"/>
    <RegionRefIndexed index="2" regionRef="early"/></OrderedGroup></ReadingOrder>"""
    lines = [line(top, extra=f'custom="readingOrder {{index:{-top + 200};}}"') for top in TOPS]
    regions = f'<TextRegion id="late">{lines[2]}</TextRegion>'
    regions += f'<TextRegion id="early">{lines[0]}{lines[1]}</TextRegion>'
    assert line_tops(read_with(page_xml(order + regions))) == [100, 40, 160]


@pytest.mark.parametrize("turned", [False, True])
def test_a_photograph_outlined_with_or_without_its_orientation(read_with, tmp_path, turned):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(sheet())).save(tmp_path / "a.png", exif=exif)

    def stored(top):
        pairs = ((y, 600 - x) for x, y in corners(top))
        return f'<TextLine><Coords points="{points(pairs)}"/></TextLine>'

    page = read_with(page_xml(LINES) if turned else page_xml(each_line(stored), (400, 600)))
    assert line_tops(page) == list(TOPS)
    assert_only_three_lines_are_kept(page)


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (page_xml(LINES, (600, 500)), "another shape"),
        (page_xml(line(230) + line(270)), "blank"),
        (page_xml(line(900)), "off the page"),
        (page_xml(USELESS), "outlines no text"),
        (page_xml(each_line(lambda top: line(top, 2)), size=None), "another scale"),
        (alto(*[each_line(alto_polygon)] * 2), "2 page(s), not 1"),
        ("", "empty"),
    ],
)
def test_a_file_that_does_not_fit_masks_nothing_and_says_so(read_with, xml, cause):
    page = read_with(xml)
    assert (page.text_mask, page.lines, page.record.layout) == (None, (), None)
    assert "a.xml was not used" in page.record.note and cause in page.record.note


def test_outlines_that_cut_through_the_writing_are_doubted(read_with):
    note = read_with(page_xml(each_line(lambda top: line(top + 22)))).record.note
    assert "does not follow the writing" in note


def test_a_copy_of_a_neighbours_file_is_doubted(read_with, tmp_path):
    (tmp_path / "b.xml").write_text(xml := page_xml(LINES, image="b.png"))
    assert "names b.png" in read_with(xml).record.note


def test_other_xml_a_region_and_no_layout_leave_the_page_unmasked(read_with):
    for page in (
        read_with("<metadata><Page/><unclosed></metadata>"),
        read_with(page_xml(LINES), region="0,300,600,100"),
        read_with("<alto>", use_layout=False),
    ):
        assert (page.text_mask, page.record.layout, page.record.note) == (None, None, None)


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (page_xml(LINES)[:-30], "damaged"),
        ('<!DOCTYPE alto [<!ENTITY a "b">]><alto>&a;</alto>', "entities"),
        ('<!DOCTYPE x [<!ENTITY a SYSTEM "a.png">]><PcGts>&a;</PcGts>', "entities"),
    ],
)
def test_damage_and_entities_are_refused(read_with, xml, cause):
    with pytest.raises(ReadError, match=rf"a\.xml .*{cause}.*--no-layout"):
        read_with(xml)


def test_each_page_of_a_document_gets_its_own_layout(tmp_path):
    page = Image.fromarray(sheet())
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page])
    (tmp_path / "a.xml").write_text(alto(alto_polygon(40), alto_polygon(330)))
    assert [line_tops(read_page(each)) for each in list_pages(tmp_path).sources] == [[40], [330]]


def test_ruling_is_not_taken_for_the_writing(read_with, tmp_path):
    pixels = sheet()
    pixels[225:320:30] = 60
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert "blank" in read_with(page_xml(line(230) + line(270))).record.note
