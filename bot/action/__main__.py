import sys

from bot.action.poll import main

sys.exit(main())
