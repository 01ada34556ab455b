"""Tests of attn_core."""
