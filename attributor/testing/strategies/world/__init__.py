"""The hostile world around a module: the calls into it, and the bodies that it calls."""
