"""Benchmarks: each compares runlens with a peer in the same run. See docs/performance.md."""
