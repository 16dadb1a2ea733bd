"""Commands that measure the assistant. See docs/benchmarks.md."""
