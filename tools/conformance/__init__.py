"""Has TLC check that recorded runs of the C are behaviours of the specification."""
