"""Writes the first sheet of a workbook as CSV."""

import csv
import resource
import sys

from python_calamine import CalamineError, CalamineWorkbook  # type: ignore[import-not-found]

# A small file can claim a sheet of billions of cells.
MOST_MEMORY = 2 << 30


def main(workbook: str, table: str) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    try:
        sheet = CalamineWorkbook.from_path(workbook).get_sheet_by_index(0)
    except CalamineError as error:
        sys.exit(str(error))
    with open(table, "w", encoding="utf-8", newline="") as stream:
        stream.write("sep=,\n")
        csv.writer(stream).writerows(sheet.to_python(skip_empty_area=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
