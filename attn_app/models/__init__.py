"""Real models for the lessons: recorded examples, and live runs that visitors share."""
