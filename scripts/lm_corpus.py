#!/usr/bin/env python3
"""Writes the bundled language model's training sequences as FASTA on standard output.

Example: scripts/lm_corpus.py pretrain/ targets.fasta examples/*.fa | gzip > sequences.fa.gz
"""

import argparse
import csv
import gzip
import re
from collections.abc import Iterator
from pathlib import Path

TABLES = ("bprna_1m.tsv.gz", "rfam_seed.tsv.gz")
WORD = 20
SHORTEST = 16


def as_rna(text: str) -> str:
    return re.sub("[^ACGU]", "N", text.upper().replace("T", "U"))


def words(sequence: str) -> Iterator[str]:
    return (sequence[i : i + WORD] for i in range(len(sequence) - WORD + 1))


def fasta_sequences(path: Path) -> list[str]:
    records = re.split(r"^>.*$", path.read_text(encoding="utf-8-sig"), flags=re.MULTILINE)
    return [as_rna("".join(record.split())) for record in records[1:]]


def table_sequences(folder: Path) -> list[str]:
    """Distinct sequences, without any that a secondary-structure test set holds or leaks."""
    distinct: dict[str, None] = {}
    tested: set[str] = set()
    for table in TABLES:
        with gzip.open(folder / table, "rt") as lines:
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                sequence = as_rna(row["sequence"])
                distinct[sequence] = None
                if row["in_test"] or row["split"] == "bprna_new_family":
                    tested.add(sequence)
    return [sequence for sequence in distinct if sequence not in tested]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help=f"folder with {' and '.join(TABLES)}")
    parser.add_argument(
        "avoid",
        type=Path,
        nargs="+",
        help=f"FASTA of test targets: whatever shares {WORD} bases in a row with one is dropped",
    )
    arguments = parser.parse_args()
    targets = [target for path in arguments.avoid for target in fasta_sequences(path)]
    avoided = {word for target in targets for word in words(target)}
    kept = (
        sequence
        for sequence in table_sequences(arguments.tables)
        if len(sequence) >= SHORTEST and avoided.isdisjoint(words(sequence))
    )
    for number, sequence in enumerate(kept, 1):
        print(f">{number}\n{sequence}")


if __name__ == "__main__":
    main()
