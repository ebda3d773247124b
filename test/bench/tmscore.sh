#!/bin/bash
# Times rna-tmscore on one thread against a shell loop over US-align, on the same pairs.
set -euo pipefail

if [ $# -ne 3 ]; then
  echo "usage: $0 BIN_FOLDER USALIGN PAIRS.tsv" >&2
  echo "The table's first two columns are model and native." >&2
  exit 2
fi
tmscore=$1/rna-tmscore
usalign=$2
table=$3
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# The folder that the paths start from, found as rna-tmscore finds it.
first=$(sed -n 2p "$table" | cut -f 1)
for base in "$(dirname "$table")" . "$(dirname "$table")/.."; do
  if [ -f "$base/$first" ]; then break; fi
done

# Both programs get the pairs that US-align can read.
{ "$tmscore" --usalign --pairs "$table" 2> /dev/null || true; } |
  awk -F '\t' -v base="$(realpath "$base")" '
    function full(path) { return path ~ /^\// ? path : base "/" path }
    NR > 1 && $3 != "" { print full($1) "\t" full($2) }' > "$scratch/pairs"
if [ ! -s "$scratch/pairs" ]; then
  echo "$0: no pair of $table can be scored" >&2
  exit 1
fi
printf 'model\tnative\n' | cat - "$scratch/pairs" > "$scratch/pairs.tsv"

each_pair() {
  while IFS=$'\t' read -r model native; do "$1" "$model" "$native" "${@:2}"; done < "$scratch/pairs"
}

# Prints the shortest wall time of three runs.
measure() {
  local label=$1 start
  shift
  for _ in 1 2 3; do
    start=$(date +%s%N)
    "$@" > /dev/null 2> "$scratch/log" || { cat "$scratch/log" >&2; exit 1; }
    echo $(($(date +%s%N) - start))
  done | sort -n | awk -v label="$label" 'NR == 1 { printf "%s\t%.3f\n", label, $1 / 1e9 }'
}

printf '%s pairs\tseconds\n' "$(wc -l < "$scratch/pairs")"
measure "USalign, shell loop" each_pair "$usalign" -atom "C1'" -mol RNA -TMscore 1
measure "rna-tmscore, shell loop" each_pair "$tmscore"
measure "rna-tmscore --pairs" "$tmscore" --threads 1 --pairs "$scratch/pairs.tsv"
measure "rna-tmscore --usalign --pairs" "$tmscore" --usalign --threads 1 --pairs "$scratch/pairs.tsv"
