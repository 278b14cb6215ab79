"""The checks of attributes, lattices and passes, and the search for a module that fails one."""
