#!/usr/bin/env bash
# rna-fold-predict on the CPU, with seeded full-size weights and five samples.
# PROTENIX, PROTENIX_OLD  checkouts of v2.0.0 and v0.4.6; timing them also needs ../shared/tools
# PEER_DTYPE  fp32, as it ships, or bf16-all
# CASES  words of MODEL:LENGTH:CYCLES:STEPS; the model `shallow` is for memory (shallow_model.cpp)
# shellcheck source=test/bench/measure.sh
source "$(dirname "$0")/measure.sh"

base=protenix_base_default_v1.0.0
for case in ${CASES:-$base:22:10:200 $base:76:10:200 model_v0.2.0:76:1:20 $base:300:1:2}; do
  IFS=: read -r name length cycles steps <<<"$case"
  if [[ $name == shallow ]]; then
    model=$scratch/shallow.safetensors checkout=
    "$build/test/shallow_model" "$model"
  else
    model=$(seeded_model "$name") checkout=${PROTENIX:-}
    [[ $name != model_v0.2.0 ]] || checkout=${PROTENIX_OLD:-}
  fi
  sizes=(--cycles "$cycles" --steps "$steps" --samples 5)
  random_fasta 1 "$length" >"$scratch/target.fa"
  measure "$bin/rna-fold-predict" --model "$model" --preset paper --device cpu "${sizes[@]}" \
    --threads "$threads" "$scratch/target.fa" -o "$scratch/out"
  if [[ -n $checkout ]]; then
    measure_peer Protenix env PYTHONPATH="$checkout" "$python" "$shared/tools/protenix_time.py" \
      "$shared/reference/protenix/$name/manifest.tsv" --length "$length" "${sizes[@]}" \
      --threads "$threads" --dtype "${PEER_DTYPE:-fp32}"
    # Its network alone, against our whole command.
    peer_seconds=$(sed -E 's/.*"model": ([0-9.]+).*/\1/' "$scratch/stdout" | tail -n 1)
  fi
  row rna-fold-predict "$name, $length nt, $cycles cycles, $steps steps" \
    "$("$build/test/fold_work" "$model" "$length" "${sizes[@]}")"
done

random_fasta 20 20 80 >"$scratch/short.fa"
measure "$bin/rna-fold-predict" --model bundled --preset fast --device cpu --threads "$threads" \
  "$scratch/short.fa" -o "$scratch/short"
row rna-fold-predict "bundled, --preset fast, 20 targets of 20-80 nt"
