"""Tests of attn_app that need no browser."""
