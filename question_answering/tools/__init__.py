"""One module a tool, one registry, one HTTP client."""
