#!/usr/bin/env bash
# Times a few steps of rna-lm-train on the CPU, with its validation, checkpoint and model file.
# shellcheck source=test/bench/measure.sh
source "$(dirname "$0")/measure.sh"

# A step of the tiny recipe is then exactly 16 sequences.
random_fasta 2000 126 >"$scratch/input.fa"

# time_steps LABEL STEPS BLOCKS WIDTH HEADS FEED_FORWARD_WIDTH
time_steps() {
  measure "$bin/rna-lm-train" --device cpu --threads "$threads" --recipe tiny \
    --data "$scratch/input.fa" -o "$scratch/run_$1" --max-steps "$2" \
    --set model.blocks="$3" --set model.width="$4" --set model.heads="$5" --set model.ffn_width="$6"
  # The backward pass has twice the forward's arithmetic.
  row rna-lm-train "$1, $2 steps of 2048 tokens" \
    "$(random_fasta $((3 * 16 * $2)) 126 | encoder_gflop "${@:3}")"
}

time_steps tiny 50 3 64 4 160
time_steps 33M 3 12 480 20 1280
