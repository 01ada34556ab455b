"""Running pretrained models for the lessons: live in a shared queue, or from recordings."""
