"""Estimates and tests on a study: shares, cross-tables, comparisons, sequences and diagnostics."""
