#!/usr/bin/env bash
# Times rna-msa-prep, whose default depth limit is 16,384 rows.
# PROTENIX  a checkout of Protenix v2.0.0 whose Python packages are installed for $PYTHON
# shellcheck source=test/bench/measure.sh
source "$(dirname "$0")/measure.sh"

# a3m ROWS WIDTH: each row joins seeded variants of the query's ten parts, some with insertions.
a3m() {
  awk -v rows="$1" -v part_width=$(($2 / 10)) '
    function pick(letters) { return substr(letters, int(rand() * length(letters)) + 1, 1) }
    BEGIN {
      srand(1)
      for (part = 0; part < 10; ++part) for (column = 0; column < part_width; ++column) {
        base = pick("ACGU")
        query = query base
        for (variant = 0; variant < 50; ++variant) {
          inserted = rand() < 0.005 ? pick("acgu") pick("acgu") : ""
          text[part * 50 + variant] = text[part * 50 + variant] inserted (rand() < 0.3 ? pick("ACGU-") : base)
        }
      }
      print ">query\n" query
      for (row = 1; row < rows; ++row) {
        line = ""
        for (part = 0; part < 10; ++part) line = line text[part * 50 + int(rand() * 50)]
        print ">hit" row "\n" line
      }
    }' >"$scratch/input.a3m"
}

time_input() {
  measure -n 3 "$bin/rna-msa-prep" "$scratch/input.a3m" -o "$scratch/features"
  if [[ -n ${PROTENIX:-} ]]; then
    PYTHONPATH=$PROTENIX measure_self_timed_peer "Protenix v2.0.0" \
      "$python" -B "$bench/protenix_alignment.py" "$scratch/input.a3m"
  fi
  row rna-msa-prep "$1"
}

for size in 1000x80 10000x1500 200000x300; do
  a3m "${size%x*}" "${size#*x}"
  time_input "${size%x*} rows of ${size#*x} nt"
done

real=$shared/data/rna3d/msa/2DER_C.a3m.gz
if [[ -e $real ]]; then
  gzip -dc "$real" >"$scratch/input.a3m"
  time_input "$(grep -c '^>' "$scratch/input.a3m") real rows of 76 nt"
fi
