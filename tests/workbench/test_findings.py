import json

import cv2
import numpy as np

from fragwi import reproduce
from fragwi.synthetic import draw_page


def picture(response):
    return cv2.imdecode(np.frombuffer(response.data, np.uint8), cv2.IMREAD_COLOR).astype(int)


def test_an_empty_case_says_what_to_do_next(bench, scans):
    assert "Add the questioned page" in bench.post("case/compare")["error"]
    bench.upload((scans / "questioned/note.png").read_bytes(), "note.png")
    assert "Add a known writer" in bench.screen("case/result")


def test_the_result_is_the_commands_and_is_shown_only_while_it_holds(filed, run_fragwi, open_bench):
    key, folder = filed.key("note.png"), filed.folder
    filed.post(f"case/page/{key}/boxes", omit="0,0,400,200")
    filed.post("case/compare")
    words = "identify", folder / "questioned.csv", "--known", folder / "known.csv"
    printed = json.loads(run_fragwi(*words, "--format", "json").stdout)
    assert filed.get("case/result.json").json["results"] == printed["results"]

    again = open_bench(folder)
    assert "supports the view that ann wrote this page." in again.screen("case/result")
    again.post(f"case/page/{key}/boxes")
    assert "The case has changed" in again.screen("case/result")
    assert again.get("case/result.json").status_code == 302
    again.post("case/undo")
    assert "ann wrote this page" in again.screen("case/result")
    for changed in ("questioned/note.xml", "known/bob/b.png"):
        file = folder / changed
        file.write_bytes(file.read_bytes() if file.exists() else b"<notes/>")
        assert "The case has changed" in again.screen("case/result")
        (folder / "questioned/note.xml").unlink(missing_ok=True)


def test_the_saved_result_is_reproduced_from_within_the_folder(filed, monkeypatch):
    filed.post("case/compare")
    monkeypatch.chdir(filed.folder)
    assert reproduce("result.json").differences == ()


def test_a_second_hand_has_its_own_result_and_heat_map(filed):
    upper, lower = draw_page(0, 3, lines=6), draw_page(1, 3, lines=3)
    cv2.imwrite(filed.folder / "questioned/note.png", np.vstack([upper, lower]))
    filed.post("case/compare")
    assert "supports the view that ann wrote the main part" in filed.screen("case/result")
    assert "supports the view that bob wrote this part" in filed.screen("case/result", hand=1)
    for hand in (0, 1):
        heat = picture(filed.get("case/result/0/heat", hand=hand))
        blue_rows = np.nonzero(heat[..., 0] - heat[..., 2] > 60)[0]
        assert set(blue_rows > len(upper)) == {bool(hand)}
    hands = filed.screen(f"case/page/{filed.key('note.png')}/hands")
    assert "Hand A, lines 1 to 6" in hands and "Hand B, lines 7 to 9" in hands


def test_a_caution_names_its_specimen_and_outlines_its_words(filed):
    specimen = cv2.imread(filed.folder / "known/ann/a.png", 0)
    cv2.imwrite(filed.folder / "questioned/note.png", np.vstack([specimen[450:], specimen[:190]]))
    filed.post("case/compare")
    (caution,) = filed.get("case/result.json").json["results"][0]["cautions"]
    screen = filed.screen("case/result")
    assert screen.count(caution["sentence"]) == 1
    assert "That concerns known/ann/a.png." in screen and "supports the view" not in screen
    assert filed.get("case/result").text.count("<polygon") == len(caution["places"]) > 0


def test_the_ink_lies_on_the_writing_that_is_used(filed, scans):
    key = filed.key("note.png")
    filed.post(f"case/page/{key}/boxes", use="100,50,1200,600", omit="100,50,600,600")
    response = filed.get(f"case/page/{key}/ink")
    assert response.headers["X-Box"] == "100.0 50.0 1200.0 600.0"
    kept = picture(response)[..., 2] < 120
    dark = cv2.imread(scans / "questioned/note.png", 0)[50:650, 100:1300] < 150
    assert not kept[:, :590].any()
    assert (kept & dark)[:, 600:].sum() > 0.9 * dark[:, 600:].sum()


def test_a_file_of_the_users_is_not_replaced_by_a_result(filed):
    (filed.folder / "result.json").write_text("mine")
    filed.post("case/compare")
    assert "Comparing the pages did not finish. result.json" in filed.screen("jobs")
    assert (filed.folder / "result.json").read_text() == "mine"


def test_a_population_of_the_users_is_weighed_against(filed, population, tmp_path):
    population.save(file := tmp_path / "others.fragwi")
    assert "Use only others.fragwi" in filed.screen("choose/population")
    filed.post("case/population", path=str(tmp_path), file=str(file))
    filed.post("case/compare")
    assert "Weighed against the population:" in filed.screen("case/result")
    assert "Origin and script of the population" in filed.screen("case/report")
    filed.post("case/population", **{"built-in": ""})
    assert "The case has changed" in filed.screen("case/result")
