"""Decoding a visitor's photo, sound or protein sequence."""
