#!/usr/bin/env bash
# Times rna-tmscore on one thread: single pairs, then a table against a shell loop over US-align.
# USALIGN  US-align's binary
# PAIRS    a table whose first columns are model and native; by default the real one, or generated
# shellcheck source=test/bench/measure.sh
source "$(dirname "$0")/measure.sh"

usalign_options=(-atom "C1'" -mol RNA -TMscore 1)

# structure LENGTH NOISE: the example, repeated as one chain, with seeded noise in angstroms.
structure() {
  awk -v size="$1" -v noise="$2" '
    function moved(column, shift) { return substr(line, column, 8) + shift + noise * (rand() - 0.5) }
    /^ATOM/ { lines[++count] = $0; residues = substr($0, 23, 4) + 0 }
    END {
      srand(1)
      for (copy = 0; copy * residues < size; ++copy) for (i = 1; i <= count; ++i) {
        line = lines[i]
        number = copy * residues + substr(line, 23, 4)
        if (number > size) break
        printf "%s%4d    %8.3f%8.3f%8.3f%s\n", substr(line, 1, 22), number,
          moved(31, copy % 4 * 40), moved(39, int(copy / 4) * 40), moved(47, 0), substr(line, 55)
      }
    }' "$root/examples/s2m_1xjr.pdb"
}

for length in 12 46 76 300 1500; do
  model=$scratch/model_$length.pdb native=$scratch/native_$length.pdb
  structure "$length" 10 >"$model"
  structure "$length" 0 >"$native"
  repeats=$((length > 300 ? 3 : 50))
  measure -n $repeats "$bin/rna-tmscore" "$model" "$native"
  if [[ -n ${USALIGN:-} ]]; then
    measure_peer US-align -n $repeats "$USALIGN" "$model" "$native" "${usalign_options[@]}"
  fi
  row rna-tmscore "one pair, $length nt"
done

table=${PAIRS:-$shared/data/rna3d/models/pairs.tsv} kind=real
if [[ -z ${PAIRS:-} && ! -e $table ]]; then
  table=$scratch/generated.tsv kind=generated
  {
    printf 'model\tnative\n'
    for length in {46,76,300}{,,,,,,,,,}{,,,,,,,,,}; do
      printf 'model_%s.pdb\tnative_%s.pdb\n' "$length" "$length"
    done
  } >"$table"
fi

# The folder that the paths start from, found as rna-tmscore finds it.
first=$(sed -n 2p "$table" | cut -f 1)
for base in "$(dirname "$table")" . "$(dirname "$table")/.."; do
  if [[ -f $base/$first ]]; then break; fi
done

# Both programs get the pairs that US-align can read.
{ "$bin/rna-tmscore" --usalign --pairs "$table" 2>/dev/null || true; } |
  awk -F '\t' -v base="$(realpath "$base")" '
    function full(path) { return path ~ /^\// ? path : base "/" path }
    NR > 1 && $3 != "" { print full($1) "\t" full($2) }' >"$scratch/pairs"
printf 'model\tnative\n' | cat - "$scratch/pairs" >"$scratch/pairs.tsv"

measure -n 3 "$bin/rna-tmscore" --threads 1 --pairs "$scratch/pairs.tsv"
if [[ -n ${USALIGN:-} ]]; then
  # shellcheck disable=SC2016  # The inner shell expands these.
  measure_peer "US-align, shell loop" bash -ec \
    'while IFS=$'\''\t'\'' read -r model native; do "$0" "$model" "$native" "$@"; done' \
    "$USALIGN" "${usalign_options[@]}" <"$scratch/pairs"
fi
row rna-tmscore "$(wc -l <"$scratch/pairs") $kind pairs"
