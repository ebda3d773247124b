"""Print the seconds that Protenix v2.0.0, on PYTHONPATH, takes to featurise an RNA A3M file.

These are the calls of its inference featuriser. Importing it is not timed.
"""

import sys
import time
from pathlib import Path

from protenix.data.msa.msa_utils import RNA_CHAIN, RawMsa


def main(path: Path) -> None:

    with path.open() as lines:
        next(lines)
        query = next(lines).strip()
    start = time.perf_counter()
    RawMsa.from_a3m(query, RNA_CHAIN, path.read_text(), dedup=True).featurize()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
