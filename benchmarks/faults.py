"""The long run of the tests' seeded faults: python -m benchmarks.faults MODEL [COUNT [SEED]]"""

import sys
import tempfile
from pathlib import Path

from tests.faults import endure


def main(model: str, count: str = "200", seed: str = "0") -> None:
    with tempfile.TemporaryDirectory() as folder:
        counts = endure(Path(folder), model, int(count), int(seed))
    print(f"{count} faults, and no acknowledged message is lost, changed or doubled. Messages: {dict(counts)}")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 2 <= len(sys.argv) <= 4 else __doc__)
