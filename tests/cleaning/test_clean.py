"""Cleaning is held against the synthetic page that was damaged."""

import re
from functools import cache, partial
from pathlib import Path

import cv2
import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from fragwi.cleaning.binarising.tones import scaling
from fragwi.cleaning.clean import STEPS, find_ink
from fragwi.cleaning.sifting.network import KINDS
from fragwi.reading.page import Page
from fragwi.synthetic import damage, draw_line, draw_page
from fragwi.synthetic.damage import DAMAGE

BLANK = np.full((700, 1100), 255, np.uint8)
PROSE = (
    "The committee met on the third of the month and agreed that",
    "every member should return the enclosed form in good time,",
    "so that the secretary can send the minutes to the printer",
    "before the summer recess begins at the end of the session.",
)


@cache
def written(writer=0):
    page = np.where(draw_page(writer, lines=4, width=1200) < 140, 0, 255).astype(np.uint8)
    page = np.pad(page, 30, constant_values=255)
    page.flags.writeable = False
    return page


def printed(font="DejaVuSerif.ttf", size=34, width=1260, lines=PROSE):
    face = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", font), 2 * size)
    sheet = Image.new("L", (2 * width, 3 * size * (len(lines) + 1)), 255)
    ImageDraw.Draw(sheet).multiline_text((40, 40), "\n".join(lines), 0, face, spacing=20)
    return np.array(sheet.reduce(2))


def on_original(ink, shape, to_clean=None):
    view = ink.to_original if to_clean is None else to_clean @ ink.to_original
    return cv2.warpPerspective(ink.mask, view, shape[::-1]) > 127


def overlap(ink, clean, to_clean=None):
    """Intersection over union, but strokes may come out a pixel wider."""
    found, truth = on_original(ink, clean.shape, to_clean), clean < 128
    found &= truth | (cv2.erode(clean, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) >= 128)
    return (found & truth).sum() / (found | truth).sum()


def names(ink):
    return [step.name for step in ink.steps]


@pytest.mark.parametrize("writer", range(8))
def test_a_clean_page_is_unchanged(writer):
    ink = find_ink(Page(written(writer)))
    assert overlap(ink, written(writer)) > 0.998
    assert set(names(ink)) <= {"specks"}
    assert ink.unsuitable is None


@pytest.mark.parametrize("turns", [0, 1])
@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_undone_at_any_rotation(name, turns):
    ink = find_ink(Page(np.rot90(DAMAGE[name](written()), turns)))
    assert overlap(ink, np.rot90(written(), turns)) > (0.76 if "pencil" in name else 0.88)
    assert ink.unsuitable is None
    assert names(ink) == [step for step in STEPS if step in names(ink)]


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_alone_is_unsuitable(name):
    assert find_ink(Page(DAMAGE[name](BLANK))).unsuitable


@pytest.mark.parametrize(
    ("step", "name"),
    [
        ("noise", "salt and pepper"),
        ("negative", "negative"),
        ("light", "hard shadow"),
        ("ruling", "black ruling"),
        ("dots", "dotted paper"),
        ("show-through", "show-through"),
        ("blots", "blots"),
        ("specks", "dust"),
    ],
)
def test_a_step_is_recorded_and_can_be_skipped(step, name):
    page = Page(DAMAGE[name](written()))
    # Otherwise the network would sweep up what the skipped step leaves.
    others = ["skew"] if step in KINDS else ["skew", *KINDS]
    done, skipped = find_ink(page, skip=others), find_ink(page, skip=[step, *others])
    assert step in names(done)
    assert step not in names(skipped)
    assert overlap(skipped, written()) < overlap(done, written())


@pytest.mark.parametrize("desk", [{"desk": 50}, {"desk": 255}, {"desk": 120, "texture": 25}])
def test_a_photographed_sheet_is_cut_out_and_rectified(desk):
    page = Page(damage.photographed(written(), **desk))
    to_clean = np.linalg.inv(damage.sheet_on_desk(written().shape))
    ink = find_ink(page)
    assert overlap(ink, written(), to_clean) > 0.8
    # Rectified: the mask differs from the page that was photographed by scale and shift alone.
    height, width = ink.mask.shape
    frame = np.array([[[0, 0], [width, 0], [width, height], [0, height]]], float)
    x, y = cv2.perspectiveTransform(frame, to_clean @ ink.to_original)[0].T
    assert np.abs([x[0] - x[3], x[1] - x[2], y[0] - y[1], y[2] - y[3]]).max() < 8
    unrectified = find_ink(page, skip=["perspective"])
    assert "perspective" not in names(unrectified)
    assert overlap(unrectified, written(), to_clean) > 0.8
    assert "border" not in names(find_ink(page, skip=["border"]))


@pytest.mark.parametrize(("factor", "least"), [(0.4, 0.75), (4.0, 0.93)])
def test_thin_strokes_are_enlarged_and_huge_scans_reduced(factor, least):
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    pixels = cv2.resize(written(), None, fx=factor, fy=factor, interpolation=method)
    ink = find_ink(Page(pixels, to_original=scaling(1 / factor, 1 / factor)))
    assert (ink.mask.size > pixels.size) == (factor < 1)
    assert "resolution" in names(ink)
    assert overlap(ink, written()) > least


@pytest.mark.parametrize("name", ["black ruling", "grey squares", "negative", "dotted lines"])
def test_a_few_words_survive(name):
    first = np.flatnonzero((written() < 128).any(axis=1))[0]
    words = written()[first - 10 : first + 110, 60:560]
    ink = find_ink(Page(DAMAGE[name](words)))
    assert ink.unsuitable is None
    assert overlap(ink, words) > 0.87


def test_a_thick_negative_stroke_that_fills_a_cutting_is_still_ink():
    first = np.flatnonzero((written() < 128).any(axis=1))[0]
    words = cv2.erode(written()[first : first + 100, 60:560], np.ones((6, 6)))
    assert overlap(find_ink(Page(~words)), words) > 0.99


@pytest.mark.parametrize("lean", [0, 25, 60])
def test_a_stroke_across_a_rule_stays_whole(lean):
    clean = np.vstack([written(), np.full((200, written().shape[1]), 255, np.uint8)])
    bottom = len(clean)
    cv2.line(clean, (600 - lean, bottom - 140), (600 + lean, bottom - 60), 0, 4)
    pixels = clean.copy()
    pixels[bottom - 101 : bottom - 98] = 0
    found, truth = find_ink(Page(pixels), skip=KINDS).mask[-200:], ~clean[-200:]
    assert cv2.connectedComponents(found)[0] == 2
    assert np.count_nonzero(found ^ truth) <= 14


@pytest.mark.parametrize("left", [100, 400, 700])
def test_dense_writing_that_runs_off_the_picture_has_no_border(left):
    dense = cv2.erode(np.minimum(written(), np.roll(written(1), 60, axis=0)), np.ones((4, 4)))
    cutting = dense[120:480, left : left + 400]
    assert overlap(find_ink(Page(damage.scanned(cutting))), cutting) > 0.93


def test_the_steps_of_an_enlarged_grid_do_not_break_its_lines():
    fine = np.where(cv2.GaussianBlur(written(), (0, 0), 1.2) < 70, 0, 255).astype(np.uint8)
    ink = find_ink(Page(damage.squared(fine, shade=110)))
    assert "resolution" in names(ink)
    assert overlap(ink, fine) > 0.97


def test_long_flat_strokes_are_no_ruling():
    pixels = written().copy()
    for row in range(100, len(pixels), 130):
        course = np.c_[np.arange(200, 520), row + 3 * np.sin(np.arange(320) / 45)]
        cv2.polylines(pixels, [course.astype(np.int32)], False, 0, 3)
    assert "ruling" not in names(find_ink(Page(pixels)))


def test_the_slanting_stroke_under_a_signature_is_no_ruling():
    name = np.pad(written()[:150, :500], ((0, 130), (0, 0)), constant_values=255)
    cv2.line(name, (0, 275), (499, 150), 0, 3)
    assert "ruling" not in names(find_ink(Page(name)))


def test_ink_that_fades_is_no_show_through():
    strength = np.linspace(1, 0.4, written().shape[1])
    faded = damage.scanned((255 - (255 - written()) * strength).astype(np.uint8), grain=2)
    assert overlap(find_ink(Page(faded)), written()) > 0.9


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("pen", [np.copy, damage.pencilled])
def test_a_printed_header_is_removed(turns, pen):
    header = printed(width=written().shape[1])
    form = np.vstack(
        [damage.scanned(header, grain=2) if pen is not np.copy else header, pen(written())]
    )
    ink = find_ink(Page(np.rot90(form, turns)))
    assert "print" in names(ink)
    assert overlap(ink, np.rot90(np.vstack([header | 255, written()]), turns)) > 0.8


@pytest.mark.parametrize("font", ["DejaVuSans.ttf", "STIXGeneralItalic.ttf", "cmtt10.ttf"])
@pytest.mark.parametrize("degrees", [0, 7])
def test_a_printed_page_is_unsuitable(font, degrees):
    turned = Image.fromarray(printed(font)).rotate(degrees, Image.BICUBIC, True, fillcolor=255)
    page = Page(damage.scanned(np.array(turned)))
    assert "printed text" in find_ink(page).unsuitable
    assert find_ink(page, skip=["print"]).unsuitable is None


def unsteady(page, pixels, knots):
    """As if by hand: the page is bent by some `pixels` at each of `knots` (down, across) places."""
    wobble = np.random.default_rng(0).normal(0, pixels, (2, *knots)).astype(np.float32)
    down, across = (cv2.resize(part, page.shape[::-1]) for part in wobble)
    rows, columns = np.indices(page.shape, np.float32)
    return cv2.remap(page, columns + across, rows + down, 1, borderValue=255)


def test_neat_capitals_that_never_repeat_exactly_are_kept():
    capitals = printed("DejaVuSans.ttf", 30, lines=[line.upper() for line in PROSE])
    assert "print" not in names(find_ink(Page(unsteady(capitals, 1.5, (20, 90)))))


@cache
def neat_hand():
    page = unsteady(printed("DejaVuSans-Oblique.ttf", 44, 1584, 2 * PROSE), 1.8, (27, 72))
    return np.where(page < 150, 0, 255).astype(np.uint8)


@pytest.mark.parametrize("spoil", [np.copy, DAMAGE["dust"], damage.boxed])
def test_a_page_of_neat_unjoined_letters_is_no_print(spoil):
    ink = find_ink(Page(spoil(neat_hand())))
    assert ink.unsuitable is None
    assert on_original(ink, neat_hand().shape)[neat_hand() == 0].mean() > 0.95


def test_type_goes_from_above_a_neat_hand():
    header = np.where(printed(size=44, width=1584) < 150, 0, 255).astype(np.uint8)
    above, below = np.split(find_ink(Page(np.vstack([header, neat_hand()]))).mask, [len(header)])
    assert (above[header == 0] > 0).mean() < 0.1
    assert (below[neat_hand() == 0] > 0).mean() > 0.95


def branching_patch():
    picture = BLANK.copy()
    for centre in np.array([[200, 300], [400, 300], [600, 300]]):
        cv2.circle(picture, centre, 27, 0, cv2.FILLED)
        for tip in centre + np.random.default_rng(0).integers(-80, 80, (9, 2)):
            cv2.line(picture, centre, tip, 0, 4)
    return picture


def mottled():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=BLANK.shape), (0, 0), 2)
    return np.where(noise > -0.4 * noise.std(), 255, 0).astype(np.uint8)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (BLANK.copy, "blank"),
        (partial(damage.shadowed, BLANK), "blank"),
        (partial(damage.photographed, BLANK, desk=120, texture=25), "blank"),
        (lambda: ~BLANK, "black"),
        (partial(damage.squared, BLANK, shade=90), "ruling"),
        (partial(DAMAGE["dotted paper"], BLANK), "dotted"),
        (partial(DAMAGE["dust"], BLANK), "specks"),
        (mottled, "noise"),
        (lambda: np.random.default_rng(0).integers(0, 256, (400, 600), np.uint8), "blank|noise"),
        (partial(damage.scanned, BLANK, grain=30), "blank|noise"),
        (branching_patch, "pictures"),
        (lambda: BLANK[:1, :1], "less than 16 pixels"),
    ],
)
def test_the_reason_names_what_is_there(make, reason):
    assert re.search(reason, find_ink(Page(make())).unsuitable)


@pytest.mark.parametrize("spoil", [damage.dithered, damage.screened, damage.carbon_copied])
def test_strokes_in_crumbs_are_joined(spoil):
    clean = cv2.erode(written(), np.ones((3, 3)))
    ink = find_ink(Page(spoil(clean)))
    assert "grain" in names(ink)
    assert overlap(ink, clean) > 0.8
    marks = [cv2.connectedComponents(mask)[0] for mask in (ink.mask, ~clean)]
    assert marks[0] < 1.5 * marks[1]


@pytest.mark.parametrize("size", [14, 16, 21, 27, 60])
def test_type_of_any_size_is_unsuitable(size):
    page = np.where(printed("DejaVuSans-Bold.ttf", size, width=40 * size) < 170, 0, 255)
    assert "printed text" in find_ink(Page(page.astype(np.uint8))).unsuitable


def beside_writing(thing):
    """What stays of the writing and of a `thing` below it, and the steps taken."""
    thing = np.pad(thing, ((0, 0), (0, written().shape[1] - thing.shape[1])), constant_values=255)
    ink = find_ink(Page(np.vstack([written(), thing])))
    above, below = np.split(ink.mask > 0, [len(written())])
    return above[written() == 0].mean(), below[thing == 0].mean(), names(ink)


def prompt():
    return np.where(printed("DejaVuSerif.ttf", 40, 600, ["Signature of tenant:"]) < 128, 0, 255)


def seal():
    sheet = np.where(
        printed("DejaVuSans.ttf", 34, 420, ["", "", "", "   LAND OFFICE", "", "", "", ""]) < 128,
        0,
        255,
    )
    sheet = np.pad(sheet[:400].astype(np.uint8), ((60, 0), (50, 0)), constant_values=255)
    for radius in (165, 185):
        cv2.circle(sheet, (220, 225), radius, 0, 4)
    return sheet


def zigzag():
    across = np.arange(100, 700, 9)
    course = np.c_[across, 70 + np.random.default_rng(0).integers(15, 35, 67) * (-1) ** across]
    return cv2.polylines(written(1)[100:240].copy(), [course.astype(np.int32)], False, 0, 4)[
        :, :700
    ]


def spiral():
    turn = np.linspace(0, 25, 600)
    course = 220 + 8 * turn[:, None] * np.c_[np.cos(turn), np.sin(turn)]
    return cv2.polylines(BLANK[:440, :440].copy(), [course.astype(np.int32)], False, 0, 3)


@pytest.mark.parametrize(
    ("draw", "step"),
    [(prompt, "print"), (seal, "stamps"), (zigzag, "scribbles"), (spiral, "drawings")],
)
def test_what_is_not_writing_goes_under_its_name(draw, step):
    writing, thing, steps = beside_writing(draw().astype(np.uint8))
    assert writing > 0.99
    assert thing < 0.1
    assert step in steps


def in_colour(*layers):
    """A scan of pages that each lie on the others in an ink of their own."""
    light = np.prod(
        [1 - (1 - page[..., None] / 255) * (1 - np.divide(ink, 255)) for page, ink in layers],
        axis=0,
    )
    colour = cv2.GaussianBlur((light * (245, 238, 222)).astype(np.uint8), (0, 0), 0.7)
    return Page(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), colour=colour)


@pytest.mark.parametrize("ink", [(205, 50, 40), (150, 150, 150)], ids=["rubric", "pencil"])
def test_a_second_ink_stays(ink):
    blank = written() | 255
    first, second = np.vstack([written(), blank[:300]]), np.vstack([blank, written(1)[:300]])
    found = find_ink(in_colour((first, (25, 25, 30)), (second, ink)))
    assert on_original(found, first.shape)[second == 0].mean() > 0.9


def test_pink_ruling_fades_from_behind_blue_ink_and_red_writing_stays():
    blank = written() | 255
    blue, red = np.vstack([written(), blank[:200]]), np.vstack([blank, written(1)[:200]])
    grid = damage.squared(blue | 255)
    page = in_colour((grid, (245, 140, 160)), (blue, (60, 75, 150)), (red, (205, 50, 40)))
    ink = find_ink(page, skip=["ruling", "blots", "drawings"])
    assert "drop-out" in names(ink)
    assert overlap(ink, blue & red) > 0.85
    assert overlap(find_ink(page, skip=["drop-out", "ruling", *KINDS[1:]]), blue & red) < 0.5


def test_a_pale_hairline_joins_two_dark_strokes():
    pixels = written().copy()
    pixels[-120:] = 255
    for left in range(200, 800, 60):
        cv2.line(pixels, (left, len(pixels) - 30), (left + 60, len(pixels) - 80), 150, 3)
        cv2.line(pixels, (left, len(pixels) - 30), (left, len(pixels) - 80), 0, 5)
    ink = find_ink(Page(cv2.GaussianBlur(pixels, (0, 0), 0.8)), skip=KINDS[1:])
    found = on_original(ink, pixels.shape)[-110:]
    assert cv2.connectedComponents(found.view(np.uint8))[0] == 2  # the paper and one mark


def test_colour_parts_the_writing_from_a_highlighter():
    band = written() | 255
    band[150:176, 100:900] = band[280:306, 300:1100] = 0
    page = in_colour((written(), (25, 25, 30)), (band, (255, 70, 150)))
    under = cv2.dilate(~band, np.ones((9, 9))) > 0

    def overlap_under_band(page):
        found, truth = on_original(find_ink(page), band.shape)[under], written()[under] == 0
        return (found & truth).sum() / (found | truth).sum()

    assert overlap_under_band(page) > 0.7 > 0.4 > overlap_under_band(Page(page.pixels))


def test_tall_letters_that_cross_a_cutting_are_no_ruling():
    line = draw_line(0, text="wi")[0]
    cutting = np.pad(np.where(line < 140, 0, 255), ((0, 0), (0, 130)), constant_values=255)
    cutting = cutting.astype(np.uint8)[5:100]
    cutting[:-5, -100:-98] = cutting[:, -60:-58] = 0
    ink = find_ink(Page(cutting), skip=KINDS)
    np.testing.assert_array_equal(ink.mask, ~cutting)


@pytest.mark.parametrize("top", [5, 25])
def test_one_line_on_a_very_long_page_is_found(top):
    line = cv2.GaussianBlur(written()[:150], (0, 0), 1)[85:125]
    page = np.pad(line, ((top, 30_000), (0, 0)), constant_values=255)
    assert find_ink(Page(page)).unsuitable is None


def test_a_layout_limits_the_ink():
    text = np.zeros_like(written())
    text[:, :600] = 1
    page = Page(damage.scanned(written()), text_mask=text)
    assert overlap(find_ink(page), np.where(text, written(), 255)) > 0.9
    assert overlap(find_ink(page, skip=["layout"]), written()) > 0.9


def test_the_trace_accounts_for_every_removed_pixel_and_changes_nothing():
    pixels = DAMAGE["dust"](damage.ruled(written()))
    plain, traced = find_ink(Page(pixels)), find_ink(Page(pixels), trace=True)
    assert plain.removed == {}
    np.testing.assert_array_equal(plain.mask, traced.mask)
    np.testing.assert_array_equal(sum(traced.removed.values()) + traced.mask > 0, pixels == 0)


def test_lossy_storage_gives_the_same_mask():
    stored = cv2.imdecode(cv2.imencode(".jpg", written(), [cv2.IMWRITE_JPEG_QUALITY, 90])[1], 0)
    np.testing.assert_array_equal(find_ink(Page(stored)).mask, find_ink(Page(written())).mask)


@pytest.mark.parametrize("seed", range(30))
def test_any_picture_gives_a_two_level_mask(seed):
    random = np.random.default_rng(seed)
    coarse = random.integers(0, 256, random.integers(1, 60, 2), np.uint8)
    pixels = cv2.resize(coarse, tuple(random.integers(10, 200, 2)), interpolation=seed % 3)
    ink = find_ink(Page(pixels if seed % 2 else 255 * (pixels > 60).astype(np.uint8)), trace=True)
    assert set(np.unique(ink.mask)) <= {0, 255}
    assert all(mask.shape == ink.mask.shape for mask in ink.removed.values())
