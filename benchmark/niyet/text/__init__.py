"""Turkish text as people type it."""
