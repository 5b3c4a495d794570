"""`python -m migrations "what changed"` drafts the migration from the last one to the present tables."""

import sys

from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from migrations import config_for, upgrade

if __name__ == "__main__":
    with create_engine("sqlite://").begin() as connection:
        upgrade(connection)
        config = config_for(connection)
        last = ScriptDirectory.from_config(config).get_current_head() or "0"
        command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{int(last) + 1:04}")
