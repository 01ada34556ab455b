"""`python -m attn_course`, the same as the `attn-course` command."""

import sys

from attn_course.cli import main

if __name__ == "__main__":
    sys.exit(main())
