"""Turns results and episodes into tables, charts, videos and the HTML report."""
