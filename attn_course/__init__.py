"""The exercises' judge, and the `attn-course` command."""
