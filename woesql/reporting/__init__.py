"""Presents a model as a terminal table, an HTML page, a workbook or a plot."""
