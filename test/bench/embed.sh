#!/usr/bin/env bash
# Times rna-embed on the CPU with seeded models of the AIDO.RNA family, and the bundled one.
# MODELGENERATOR  a checkout of genbio-ai/ModelGenerator; $PYTHON needs transformers 4.38
# The peer's time covers its forward passes alone, in sorted batches of the best size tried.
# shellcheck source=test/bench/measure.sh
source "$(dirname "$0")/measure.sh"

# Blocks, width, heads and feed-forward width. The smaller model is RiNALMo micro's size.
sizes_650m=(33 1280 20 3392)
sizes_33m=(12 480 20 1280)

config() {
  printf '{"model_type": "rnabert", "num_hidden_layers": %s, "hidden_size": %s,
    "num_attention_heads": %s, "intermediate_size": %s, "vocab_size": 16, "hidden_act": "swiglu",
    "position_embedding_type": "rope", "rotary_percent": 1.0, "normalization_type": "LayerNorm",
    "add_linear_bias": true, "layer_norm_eps": 1e-5, "max_position_embeddings": 1024}\n' "$@"
}

model_33m=$work/aido_rna_33m.safetensors
if [[ ! -e $model_33m ]]; then
  mkdir "$scratch/33m"
  config "${sizes_33m[@]}" >"$scratch/33m/config.json"
  gzip -dc "$root/test/data/manifests/aido_rna_650m.tsv.gz" |
    awk -F '\t' -v OFS='\t' '{ split($1, name, ".") }
      name[3] != "layer" || name[4] < 12 { gsub(1280, 480, $2); gsub(3392, 1280, $2); print }' \
      >"$scratch/manifest.tsv"
  "$build/test/seeded_weights" "$scratch/manifest.tsv" "$scratch/33m/seeded.safetensors"
  measure "$bin/rna-import" "$scratch/33m/seeded.safetensors" -o "$model_33m"
fi
model_650m=$(seeded_model aido_rna_650m)

# mixed COUNT: evenly spaced records of bpRNA's TS0, or random ones of like lengths.
real=$shared/data/rna2d/pretrain/test/bprna_ts0.tsv.gz
kind=$([[ -e $real ]] && echo real || echo random)
mixed() {
  if [[ $kind == random ]]; then
    random_fasta "$1" 35 350
  else
    gzip -dc "$real" | awk -F '\t' -v step=$((1305 / $1)) 'NR > 1 && (NR - 1) % step == 0 { print ">" $1 "\n" $5 }'
  fi >"$scratch/input.fa"
}

# embed MODEL [REPEATS]
embed() {
  measure -n "${2:-1}" "$bin/rna-embed" --device cpu --threads "$threads" --model "$1" \
    "$scratch/input.fa" -o "$scratch/features"
  rm -r "$scratch/features"
}

# time_mixed LABEL MODEL PEER_BATCH_SIZES SIZES...
time_mixed() {
  embed "$2"
  if [[ -n ${MODELGENERATOR:-} ]]; then
    config "${@:4}" >"$scratch/config.json"
    PYTHONPATH=$MODELGENERATOR measure_self_timed_peer AIDO.RNA "$python" -B "$bench/aido_embed.py" \
      "$scratch/config.json" "$2" "$scratch/input.fa" --threads "$threads" --batch-sizes "$3"
    peer+=", batches of $(head -n 1 "$scratch/stdout")"
  fi
  local size
  size=$(awk -v kind="$kind" '!/^>/ { n += length($0) } END { print NR / 2, kind, "sequences,", n, "nt" }' \
    "$scratch/input.fa")
  row rna-embed "$1, $size" "$(encoder_gflop "${@:4}" <"$scratch/input.fa")"
}

random_fasta 1 30 >"$scratch/input.fa"
embed "$model_650m" 3
row rna-embed "650M, one sequence of 30 nt"

mixed 16
time_mixed 650M "$model_650m" 1,4 "${sizes_650m[@]}"
mixed 100
time_mixed 33M "$model_33m" 1,4,16 "${sizes_33m[@]}"

for count in 10000 100000; do
  random_fasta $count 18 30 >"$scratch/input.fa"
  embed bundled
  row rna-embed "bundled, $count sequences of 18-30 nt"
done
