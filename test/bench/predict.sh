#!/usr/bin/env bash
# Times the whole rna-fold-predict command on the CPU, with seeded Protenix base v1.0.0 weights and
# the paper's settings, then upstream on the same length if it is installed.
#   predict.sh BUILD_FOLDER
# PROTENIX  a checkout of Protenix v2.0.0 whose Python packages are installed for $PYTHON
# LENGTH, CYCLES, STEPS, THREADS  default to 76, 10, 200 and every core
set -euo pipefail
build=${1:?usage: predict.sh BUILD_FOLDER}
root=$(cd "$(dirname "$0")/../.." && pwd)
shared=${STEMLOOP_SHARED:-$root/../shared}
model=protenix_base_default_v1.0.0
length=${LENGTH:-76} threads=${THREADS:-$(nproc)}
sizes=(--cycles "${CYCLES:-10}" --steps "${STEPS:-200}" --samples 5 --threads "$threads")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

"$build/test/seeded_weights" "$root/test/data/manifests/$model.tsv.gz" "$work/seeded.safetensors"
"$build/bin/rna-import" --quiet "$work/seeded.safetensors" -o "$work/model.safetensors"
awk -v n="$length" 'BEGIN { print ">target"; while (n--) printf "%s", substr("GCAU", n % 4 + 1, 1); print "" }' \
  >"$work/target.fa"

"$build/test/fold_work" --threads "$threads" "$work/model.safetensors" "$work/target.fa"
# Seeded weights give broken chains, so the warnings are shown only on failure.
TIMEFORMAT=$'stemloop_seconds\t%R'
time "$build/bin/rna-fold-predict" --model "$work/model.safetensors" --preset paper --device cpu \
  "${sizes[@]}" "$work/target.fa" -o "$work/out" 2>"$work/log" || { cat "$work/log"; exit 1; }

if [[ -n ${PROTENIX:-} ]]; then
  PYTHONPATH=$PROTENIX "${PYTHON:-python3}" "$shared/tools/protenix_time.py" \
    "$shared/reference/protenix/$model/manifest.tsv" --length "$length" "${sizes[@]}"
else
  echo "upstream not timed: set PROTENIX to a checkout of v2.0.0"
fi
