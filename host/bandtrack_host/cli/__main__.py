from bandtrack_host.cli import main

raise SystemExit(main())
