"""The steps that a result file may record: each decision's probabilities, and its attention."""
