#!/usr/bin/env bash
# Predicts every record of a FASTA file and scores each model against NATIVES/NAME.pdb.gz.
#   accuracy.sh BIN_FOLDER TARGETS.fa NATIVES OUT_FOLDER [rna-fold-predict's options]
set -euo pipefail
bin=${1:?usage: accuracy.sh BIN_FOLDER TARGETS.fa NATIVES OUT_FOLDER [OPTION...]}
targets=$2 natives=$(realpath "$3") out=$(realpath -m "$4")

"$bin/rna-fold-predict" "$targets" -o "$out" "${@:5}"
{
  printf 'model\tnative\n'
  for model in "$out"/*/model_*.cif; do
    printf '%s\t%s\n' "$model" "$natives/$(basename "$(dirname "$model")").pdb.gz"
  done
} >"$out/pairs.tsv"
"$bin/rna-tmscore" --quiet --pairs "$out/pairs.tsv" -o "$out/scores.tsv"

awk -F '\t' 'NR > 1 {
    if ($3 > best[$2]) best[$2] = $3
    if ($1 ~ /model_1\.cif$/) { first += $3; targets++ }
  }
  END {
    for (native in best) sum += best[native]
    printf "targets\t%d\nmean_tm_first\t%.3f\nmean_tm_best\t%.3f\n", targets, first / targets, sum / targets
  }' "$out/scores.tsv"
