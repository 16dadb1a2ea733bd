"""The HTTP API. `create_app(runner)` in `api.server` builds it."""
