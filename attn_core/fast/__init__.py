"""Faster forms of textbook functions. tests/core/test_fast.py holds them to the plain ones."""
