"""One offline HTML file that states and explains a result of `identify` or `compare`."""

from fragwi.reporting.report.document import REPORT, write_report

__all__ = ["REPORT", "write_report"]
