"""Building the source and student notebooks from the masters in solutions/."""
