"""Every role's fixed prompt, one module for each part of the work."""
