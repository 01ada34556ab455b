"""Helpers and data that several tests share."""
