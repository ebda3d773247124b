#!/usr/bin/env bash
# Times `rna-data structures`.
# STRUCTURES  a folder of them; by default the real training chains, or copies of the example
# shellcheck source=test/bench/measure.sh
source "$(dirname "$0")/measure.sh"

example=$root/examples/s2m_1xjr.pdb
measure -n 3 "$bin/rna-data" structures --threads "$threads" "$example" -o "$scratch/small"
row rna-data "one structure"

folder=${STRUCTURES:-$shared/data/rna3d/train} kind="real structures"
if [[ -z ${STRUCTURES:-} && ! -e $folder ]]; then
  folder=$scratch/copies kind="copies of one structure"
  mkdir "$folder"
  for copy in {1..1000}; do ln -s "$example" "$folder/copy_$copy.pdb"; done
fi
measure "$bin/rna-data" structures --threads "$threads" "$folder" -o "$scratch/large"
row rna-data "$(find -L "$folder" -name '*.pdb*' -o -name '*cif*' -o -name '*.ent*' | wc -l) $kind"
