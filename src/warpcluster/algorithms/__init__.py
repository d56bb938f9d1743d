"""The algorithms, written once against the array API and the backend protocol."""
