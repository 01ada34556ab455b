"""Running each submission against the assignment's test cells."""
