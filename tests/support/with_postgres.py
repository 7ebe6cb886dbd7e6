"""Run a command with DATABASE_URL naming a throw-away PostgreSQL.

python -m tests.support.with_postgres pytest -m postgresql_too
"""

import os
import subprocess
import sys

from tests.support.services import Postgres

if __name__ == "__main__":
    with Postgres() as postgres:
        # It would record every table as empty, since tests commit nothing. Plans made for empty
        # tables then take minutes over a few hundred rows.
        postgres.execute("ALTER SYSTEM SET autovacuum = off")
        postgres.execute("SELECT pg_reload_conf()")
        environment = {**os.environ, "DATABASE_URL": postgres.new_database()}
        sys.exit(subprocess.call(sys.argv[1:], env=environment))
