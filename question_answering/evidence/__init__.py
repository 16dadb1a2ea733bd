"""Reading files and pages, choosing passages, and checking citations."""
