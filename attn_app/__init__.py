"""The dashboard, and the `attn-app` command."""
