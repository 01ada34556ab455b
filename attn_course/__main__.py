from attn_course.cli import main

raise SystemExit(main())
