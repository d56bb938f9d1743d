"""What the tests share: the backends under test, reference answers and data."""
