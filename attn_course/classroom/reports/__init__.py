"""What comes out of grading: the score table, feedback pages, the report and the LMS's file."""
