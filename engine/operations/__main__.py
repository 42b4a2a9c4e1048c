"""The process behind a queue of jobs: `python -m engine.operations FOLDER QUEUE`."""

import sys

from engine.jobs.worker import work_through
from engine.operations.registry import OPERATIONS

if __name__ == "__main__":
    work_through(sys.argv[1], sys.argv[2], OPERATIONS)
