from fdc_tracking.app.cli import main

raise SystemExit(main())
