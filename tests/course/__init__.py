"""Tests of attn_course."""
