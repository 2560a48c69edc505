"""What timing.py times: each command, and the library call that does the same."""

IMPORTS = """
import pathlib, time, fragwi, sklearn.neighbors
from fragwi.evaluation import benchmark, protocols, sweeps
from fragwi.casework import comparison, identification, population, reproduction
from fragwi.gallery import enrolment, upkeep
from fragwi.reporting import inspection, report
"""
OPEN = "fragwi.Gallery.open('g.fragwi')"
NOTE, POPULATION = "questioned/0.png", "../population.fragwi"

# Name: the command, the library call, and the folders whose images they read.
JOBS = {
    "identify": (
        "identify questioned --known known --rank-only",
        "fragwi.identify_case('questioned', 'known', calibrate=False)",
        "known questioned",
    ),
    "identify, self-calibrated": (
        "identify questioned --known known --format json",
        "fragwi.identify_case('questioned', 'known')",
        "known questioned",
    ),
    "reproduce": ("reproduce result.json", "fragwi.reproduce('result.json')", "known questioned"),
    "identify --preset paper": (
        "identify questioned --known known --rank-only --preset paper",
        "fragwi.identify_case('questioned', 'known', calibrate=False, preset='paper')",
        "known questioned",
    ),
    "enroll": ("enroll g.fragwi known", "fragwi.enroll('h.fragwi', 'known')", "known"),
    "search": ("search questioned --in g.fragwi", f"{OPEN}.search('questioned')", "questioned"),
    "cluster": ("cluster g.fragwi", f"{OPEN}.cluster()", ""),
    "gallery info": ("gallery info g.fragwi", "upkeep.gallery_info('g.fragwi')", ""),
    "gallery list": ("gallery list g.fragwi", "upkeep.list_gallery('g.fragwi')", ""),
    "gallery export": ("gallery export g.fragwi", f"upkeep.export_gallery({OPEN}, 'h.npz')", ""),
    "gallery refit": ("gallery refit g.fragwi", "upkeep.refit_gallery('g.fragwi')", "known"),
    "benchmark": (
        "benchmark known",
        "benchmark.run_benchmark(protocols.make_split('known'))",
        "known",
    ),
    "sweep size, 2 sizes": (
        "sweep size known --size 25 --size 33 --detector fast --output sweep",
        "list(sweeps.run_sweep(sweeps.size_sweep([25, 33], ['fast']),"
        " protocols.make_split('known', identification=True), pathlib.Path('sweep-2')))",
        "known",
    ),
    "validate": ("validate g.fragwi", "fragwi.validate_population('g.fragwi')", "known"),
    "prepare": ("prepare g.fragwi", "fragwi.prepare_population('h.fragwi')", "known"),
    "identify --report": (
        f"identify {NOTE} --known known --reference {POPULATION} --report r.html",
        f"report.write_report(fragwi.identify_case('{NOTE}', 'known', reference='{POPULATION}'),"
        " 's.html')",
        "known",
    ),
    "compare": (
        f"compare {NOTE} known/0 --reference {POPULATION}",
        f"fragwi.compare('{NOTE}', 'known/0', reference='{POPULATION}')",
        "known/0",
    ),
    "inspect": (
        f"inspect {NOTE} -o a.png",
        f"inspection.inspect_page('{NOTE}').draw('b.png')",
        "",
    ),
    "gallery remove": ("gallery remove g.fragwi 1", "upkeep.remove('h.fragwi', '1')", "known"),
}
ONCE = {"compare", "inspect"}
NEED_A_POPULATION = {"identify, self-calibrated", "reproduce", "validate", "prepare"}
