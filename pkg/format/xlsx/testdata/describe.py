"""Prints each sheet of a workbook as openpyxl reads it."""

import sys

import openpyxl
from openpyxl.utils.escape import unescape

for sheet in openpyxl.load_workbook(sys.argv[1]).worksheets:
    print(sheet.title, sheet.freeze_panes, sheet["A1"].font.bold)
    for row in sheet.iter_rows(min_row=2):
        for cell in row:
            # Excel decodes _x0001_, but openpyxl leaves that to its caller.
            value = unescape(cell.value) if isinstance(cell.value, str) else cell.value
            print(cell.data_type, ascii(value), cell.number_format)
