#!/usr/bin/env bash
# Times rna-import on seeded checkpoints in the page cache. Its peak memory includes their pages.
# shellcheck source=test/bench/measure.sh
source "$(dirname "$0")/measure.sh"

for name in aido_rna_1m_mars aido_rna_650m; do
  "$build/test/seeded_weights" "$root/test/data/manifests/$name.tsv.gz" "$scratch/seeded.safetensors"
  # The result is what seeded_model would make, so later scripts use it.
  measure "$bin/rna-import" "$scratch/seeded.safetensors" -o "$work/$name.safetensors"
  row rna-import "$name, $(($(stat -c %s "$scratch/seeded.safetensors") / 1000000)) MB"
done
