"""Regret curves, standings, plots and the report, all made from stored results."""
