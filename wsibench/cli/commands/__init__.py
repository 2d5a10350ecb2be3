"""One module for each command. Its function `main` receives the arguments and returns the exit status."""
