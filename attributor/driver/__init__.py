"""The compiler launcher, and the linking of a project into one module. It has no public names."""
