"""Grading a class, from the LMS's zip to its gradebook.

archive, senders and intake file the submissions. paper, answers and examine grade one.
batch grades them all into nbgrader's gradebook; results, pages and export report on it.
Only gradebook, plugins and release import nbgrader, which takes seconds.
"""
