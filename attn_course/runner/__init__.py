"""Read a student's file, and run its code in a separate process."""
