"""Speed and memory, measured beside a peer. See docs/performance.md."""
