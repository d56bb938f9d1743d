"""The bottom layer: arrays of any library, ragged series, and the checks on input."""
