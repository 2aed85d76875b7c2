import sys

from trotline.cli import main

sys.exit(main())
