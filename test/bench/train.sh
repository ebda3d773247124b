#!/usr/bin/env bash
# A step of rna-fold-train, of one pass and one cycle, on model_v0.2.0 with seeded weights.
# STRUCTURES  a set or folder with a chain as long as the crop; by default the example, of 46 nt
# CROP  40 by default; SAMPLES and CHUNK are the paper's 48 and 12
# DEVICE  cpu by default; on a GPU, peak_mb is the GPU's
# CASES  of `stages`, `low_rank` and `protenix`, the last being Protenix's own training
# PROTENIX_OLD  a checkout of v0.4.6; timing it also needs ../shared/tools
# shellcheck source=test/bench/measure.sh
source "$(dirname "$0")/measure.sh"

crop=${CROP:-40} samples=${SAMPLES:-48} chunk=${CHUNK:-12} steps=${STEPS:-2}
structures=${STRUCTURES:-$root/examples/s2m_1xjr.pdb}
model=$(seeded_model model_v0.2.0)
"$bin/rna-data" structures --quiet "$structures" --min-length "$crop" -o "$scratch/set"

train() { # RECIPE [OPTIONS]
  rm -rf "$scratch/run"
  measure "$bin/rna-fold-train" --recipe "$@" --model "$model" --data "$scratch/set" \
    -o "$scratch/run" --device "${DEVICE:-cpu}" --threads "$threads" --set train.steps="$steps" \
    --set train.batch=1 --set train.log_every=1 --set step.cycles=1 --set batch.crop_tokens="$crop" \
    --set step.diffusion_samples="$samples" --set step.diffusion_chunk="$chunk"
}

last_step() { # STAGE
  read -r seconds peak_mb < <(awk -F'\t' 'NR == 1 { for (i = 1; i <= NF; ++i) column[$i] = i }
    END { print $column["step_seconds"], 1000 * $column["peak_memory_gb"] }' "$scratch/run/$1/log.tsv")
}

for case in ${CASES:-stages protenix}; do
  case $case in
    stages)
      train paper-single-conditioning-add --lm "$(seeded_model aido_rna_650m)" \
        --set adapters.steps="$steps"
      for stage in adapters train; do
        last_step $stage
        row rna-fold-train "a step of [$stage] with AIDO.RNA-650M, crop $crop"
      done
      ;;
    low_rank)
      train paper-baseline --set train.low_rank=16
      last_step train
      row rna-fold-train "a step at rank 16, crop $crop"
      ;;
    protenix)
      train paper-baseline --set loss.confidence=1e-4 --set loss.best_resolution=0
      last_step train
      if [[ -n ${PROTENIX_OLD:-} ]]; then
        measure_self_timed_peer Protenix env PYTHONPATH="$PROTENIX_OLD:$shared/tools" "$python" \
          "$bench/protenix_train.py" "$shared/reference/protenix/model_v0.2.0/manifest.tsv" \
          "$crop" "$samples" "$chunk" "$threads"
      fi
      row rna-fold-train "a step with the confidence head, crop $crop"
      ;;
  esac
done
