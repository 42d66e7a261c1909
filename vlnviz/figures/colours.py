"""Colours mean the same in every figure. Most come from palettes made for colour-blind readers."""

from vlnviz.text.words import WordClass

PAPER_CLASSES: dict[WordClass, str] = {"object": "#009E73", "direction": "#AA4499", "numeric": "#B8860B"}
WORD_CLASS: dict[WordClass, str] = {**PAPER_CLASSES, "listed": "#56B4E9"}
TRUE_PATH = "#8A8F98"
TARGET = "#E6B800"
ORIGINAL = "#0072B2"
ABLATED = "#D55E00"
RUNS = (ORIGINAL, ABLATED)
MANY_RUNS = (*RUNS, "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
NEUTRAL = "#8A8F98"  # reads on light and dark backgrounds alike
INK = "currentColor"
PAPER = "var(--st-background-color, white)"
ON_PHOTO = "--st-background-color:white;color:#1a1a1a"  # a photo stays light under a dark theme
