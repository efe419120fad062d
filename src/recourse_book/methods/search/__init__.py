"""The parts of `ordered` and `sampling`."""
