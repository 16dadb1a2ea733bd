"""One question from start to finish: understanding it, choosing tools, and keeping private text at home."""
