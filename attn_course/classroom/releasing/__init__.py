"""Releasing an assignment: check its solutions, plan its grading, and make the handout."""
