from promptreg.cli import main

raise SystemExit(main())
