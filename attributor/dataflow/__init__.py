"""States at program points, for any IR that has a `portable.ControlFlow`."""
