"""Works out what a shell script would run, without running it."""
