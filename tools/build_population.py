"""Build the built-in population again from its sources. See docs/reference/population.md.

python tools/build_population.py --csafe CSAFE.csv --wills WILLS.csv --medieval MEDIEVAL.csv
"""

import argparse
from dataclasses import replace

from fragwi.backends.built_in import PATH
from fragwi.casework.building import build_population
from fragwi.matching.writers import rows_by_writer
from fragwi.reading import list_pages

# The most pages of each writer, and the credit that the licence asks for.
SOURCES = {
    "csafe": (
        None,
        "CSAFE Handwriting Database: English, United States, present day. Crawford, Ray, "
        "Carriquiry, Kruse and Peterson, doi:10.25380/iastate.10062203. CC BY 4.0.",
    ),
    "wills": (
        1,
        "Testaments de Poilus: wills of French soldiers, 1914 to 1918. Aligned by Chagué, Mazoue "
        "and Van Kote. CC BY 4.0.",
    ),
    "medieval": (
        2,
        "HTRomance: medieval manuscripts in French, Italian and Latin. HTRomance project. "
        "CC BY 4.0.",
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in SOURCES:
        parser.add_argument(f"--{name}", required=True, metavar="MANIFEST")
    manifests, collections = vars(parser.parse_args()), {}
    for name, (most, _) in SOURCES.items():
        listed = list_pages(manifests[name]).complete().sources
        # Without their layout files, since the pages of a case have none.
        pages = [
            replace(page, use_layout=False)
            for page in listed
            if page.columns.get("kind", "page") == "page"
        ]
        rows = rows_by_writer([page.writer for page in pages])
        collections[name] = [pages[row] for own in rows.values() for row in own[:most]]
    description = {"script": "Latin", "credits": [credit for _, credit in SOURCES.values()]}
    PATH.write_bytes(build_population(collections, description).to_bytes())
    print(f"Wrote {PATH}: {PATH.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
