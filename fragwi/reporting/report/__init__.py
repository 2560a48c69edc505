"""One offline HTML file that states and explains a result of `identify` or `compare`."""

from fragwi.reporting.report.document import REPORT, render_report, write_report
from fragwi.reporting.report.particulars import Particulars

__all__ = ["REPORT", "Particulars", "render_report", "write_report"]
