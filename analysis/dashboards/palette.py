"""Okabe and Ito's colours, which survive colour blindness, and markers for grey print."""

BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
GREY = "#6b7280"
PALE = "#d5d9e0"
INK = "#1c2430"

COLOURS = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
