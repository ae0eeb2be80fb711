"""`dvc repro` of one stage, for a caller that holds the run lock and orders the stages itself.

It claims no paths in .dvc/tmp/rwlock. A user's `dvc repro` would stop at such a claim before it
came to the run lock, with DVC's advice to delete the file, and its own claim would fail this stage.
"""

import sys
from contextlib import nullcontext

import dvc.rwlock
from dvc.cli import main

if __name__ == "__main__":
    dvc.rwlock.rwlock = lambda *claims: nullcontext()
    sys.exit(main(["--wait-for-lock", "repro", "--single-item", sys.argv[1]]))
