"""Blame, coverage, calibration and history."""
