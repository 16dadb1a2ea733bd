"""The user's own files: reading them, and their index."""
