"""SVG charts. In a page they stretch to any width and take its text colour; saved, they stand alone."""

from .canvas import Chart
from .intervals import interval_bar, interval_chart
from .lines import Series, line_chart

__all__ = ["Chart", "Series", "interval_bar", "interval_chart", "line_chart"]
