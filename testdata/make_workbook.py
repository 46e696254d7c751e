"""Writes stock.xlsx, a workbook as people keep them: a title, merged cells, formulas, a total and two sheets."""

from datetime import date, datetime, time, timedelta
from pathlib import Path

from openpyxl import Workbook

book = Workbook()
stock = book.create_sheet("Stock")
stock.append(["Stock at the end of May"])
stock.append([])
stock.append(["depot", "sku", "units", "price", "counted", "value"])
stock.append(["North", "007", 12, 2.5, date(2024, 5, 30), "=C4*D4"])
stock.append([None, "012", 3, 10, date(2024, 5, 31), "=C5*D5"])
stock.append(["上海", "007", 8, "#N/A", date(2024, 5, 31), "=C6*D6"])
stock.append(["Total", None, "=SUM(C4:C6)"])
stock.merge_cells("A1:F1")
stock.merge_cells("A4:A5")

deliveries = book.create_sheet("Deliveries")
deliveries.append(["sku", "arrived", "slot", "journey", "whole"])
deliveries.append(["007", datetime(2024, 6, 3, 14, 30, 15), time(14, 0), timedelta(hours=26, minutes=5), True])
deliveries.append(["012", datetime(2024, 6, 4), time(0, 0), timedelta(minutes=45), False])

book.save(Path(__file__).with_name("stock.xlsx"))
