from fragwi.workbench import demo


def test_the_demo_keeps_apart_from_the_users_pages(bench, open_bench, monkeypatch):
    monkeypatch.setattr(demo, "_CASE", dict([*demo._CASE.items()][1:8:2]))
    monkeypatch.setattr(demo, "_CODEX", dict([*demo._CODEX.items()][:1]))
    assert "Try the demo" in bench.screen("")
    (bench.folder / "demo").mkdir()
    address = bench.post("demo")["go"]
    desk = bench.gate.desk_at(address.removesuffix("case"))
    for area in ("case", "archive"):
        desk.jobs[area].wait()
    assert bench.post("demo")["go"] == address
    assert (desk.folder.name, [*(bench.folder / "demo").iterdir()]) == ("demo-2", [])
    again = open_bench(desk.folder)
    assert "A program drew its pages" in again.screen("case")
    assert "supports the view that Writer 2 wrote" in again.screen("case/result")
    assert "1 page in 1 hand" in again.screen("archive/changes")
