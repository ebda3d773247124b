#!/bin/sh
# Folds the s2m stem-loop with the bundled model and scores it against its crystal structure.
set -eu

if [ $# -ne 2 ]; then
  echo "usage: $0 BIN_FOLDER OUT_FOLDER" >&2
  exit 2
fi
bin=$1
out=$2
examples=$(dirname "$0")

"$bin/rna-embed" --model bundled "$examples/s2m.fa" -o "$out/features/"
"$bin/rna-msa-prep" "$examples/s2m.a3m" -o "$out/features/"
"$bin/rna-fold-predict" --model bundled --features "$out/features/" "$examples/s2m.fa" -o "$out/"
"$bin/rna-tmscore" "$out/s2m/model_1.cif" "$examples/s2m_1xjr.pdb" -o "$out/score.tsv"

echo "Structure: $out/s2m/model_1.cif"
echo "TM-score against PDB entry 1XJR: $(tail -n 1 "$out/score.tsv" | cut -f 3)"
