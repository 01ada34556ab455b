"""A seeded class with the truth known: every LMS, file form and accident that grading must survive.

`work` makes what one student hands in, `lms_downloads` packs a class as each LMS would, and
`audit` grades it and compares. `python -m benchmarks.generated_class` runs it with 1,000 students.
"""
