"""Models: the GGUF engine, model servers, the catalog and its downloads."""
