"""One module for each command. Its `main(words)` runs the command and gives the exit status."""
