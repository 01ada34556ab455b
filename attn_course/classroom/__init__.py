"""Grading a class, from the LMS's download to its gradebook.

`commands` runs the steps: `releasing` makes the handout, `intake` files the submissions, `grading`
scores them into nbgrader's gradebook, and `reports` writes what goes back. nbgrader takes seconds
to import, so only `nbgrader_adapter` and `plugins` do that.
"""
