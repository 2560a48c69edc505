"""What timing.py times: each command, and the library call that does the same."""

IMPORTS = """
import time, fragwi, sklearn.neighbors
from fragwi.evaluation import benchmark, protocols
from fragwi.casework import comparison, hands, identification, population, reproduction
from fragwi.gallery import enrolment, upkeep
from fragwi.reporting import inspection, report
"""
OPEN = "fragwi.Gallery.open('g.fragwi')"
NOTE = "questioned/0.png"

# Name: the command, the library call, and the folders whose images they read.
JOBS = {
    "identify": (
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
    "hands": ("hands known", "fragwi.find_hands('known')", "known"),
    "enroll": ("enroll g.fragwi known", "fragwi.enroll('h.fragwi', 'known')", "known"),
    "search": ("search questioned --in g.fragwi", f"{OPEN}.search('questioned')", "questioned"),
    "cluster": ("cluster g.fragwi", f"{OPEN}.cluster()", ""),
    "gallery export": ("gallery export g.fragwi", f"upkeep.export_gallery({OPEN}, 'h.npz')", ""),
    "gallery refit": ("gallery refit g.fragwi", "upkeep.refit_gallery('g.fragwi')", "known"),
    "benchmark": (
        "benchmark known",
        "benchmark.run_benchmark(protocols.make_split('known'))",
        "known",
    ),
    "validate": ("validate g.fragwi", "fragwi.validate_population('g.fragwi')", "known"),
    "prepare": ("prepare g.fragwi", "fragwi.prepare_population('h.fragwi')", "known"),
    "identify --report": (
        f"identify {NOTE} --known known --report r.html",
        f"report.write_report(fragwi.identify_case('{NOTE}', 'known'), 's.html')",
        "known",
    ),
    "compare": (
        f"compare {NOTE} known/0",
        f"fragwi.compare('{NOTE}', 'known/0')",
        "known/0",
    ),
    "inspect": (
        f"inspect {NOTE} -o a.png",
        f"inspection.inspect_page('{NOTE}').draw('b.png')",
        "",
    ),
    "gallery remove": ("gallery remove g.fragwi 1", "upkeep.remove('h.fragwi', '1')", "known"),
}
SMALL_TOO = {"identify", "identify --report", "hands"}
USUAL_ONLY = {"compare", "inspect", "reproduce", "gallery refit", "benchmark", "validate"}
