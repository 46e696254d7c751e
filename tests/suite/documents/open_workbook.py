"""Prints each sheet's name, and the header, type, value and format of each cell in its first row of data."""

import sys

import openpyxl

for sheet in openpyxl.load_workbook(sys.argv[1]):
    print(sheet.title)
    for header, cell in zip(sheet[1], sheet[2], strict=True):
        print(header.value, cell.data_type, cell.value, cell.number_format)
