"""Commands that start a run: launchers, their options and their workers."""
