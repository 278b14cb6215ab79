"""What `make bench` runs. docs/explanation/performance.md has the method."""
