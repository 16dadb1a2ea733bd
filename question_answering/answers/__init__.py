"""Writing the reply from what research found. Nothing here searches."""
