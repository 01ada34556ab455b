"""Input checks and renamed imports: what the textbook needs, and a student can skip."""
