"""The primitives, three implementations of them, and the one place that picks among them."""
