#!/usr/bin/env bash
# Sourced by every benchmark script; prints the table's header, once for all of them.
# BUILD    the build folder, after `cmake --build BUILD --target tools benchmarks`; build by default
# WORK     where seeded models are kept between runs (5 GB); BUILD/bench by default
# THREADS  for our tools and their peers; every core by default
# PYTHON   the interpreter that has the peers' packages
# shellcheck disable=SC2034  # The scripts that source this use the variables.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

bench=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$bench/../.." && pwd)
shared=${STEMLOOP_SHARED:-$root/../shared}
build=$(realpath -m "${BUILD:-$root/build}")
bin=$build/bin
work=${WORK:-$build/bench}
threads=${THREADS:-$(env -u OMP_NUM_THREADS nproc)}
python=${PYTHON:-python3}

if [[ ! -x $build/test/measure ]]; then
  echo "$0: no $build/test/measure; run make bench, or set BUILD" >&2
  exit 2
fi
mkdir -p "$work"
scratch=$(mktemp -d "$work/scratch.XXXXXX")
trap 'rm -r "$scratch"' EXIT

# measure [-n REPEATS] COMMAND...
# Sets `seconds` (wall time, the best of the repeats) and `peak_mb` (resident). The command's output
# is left in $scratch/stdout; its messages are shown only if it fails.
measure() {
  local repeats=1
  if [[ $1 == -n ]]; then
    repeats=$2
    shift 2
  fi
  "$build/test/measure" "$scratch/measured" "$repeats" "$@" >"$scratch/stdout" 2>"$scratch/stderr" ||
    { cat "$scratch/stderr" >&2 && exit 1; }
  read -r seconds peak_mb <"$scratch/measured"
}

# measure_peer NAME [-n REPEATS] COMMAND...
# Sets `peer`, `peer_seconds` and `peer_mb` for the next row, and keeps our own figures.
measure_peer() {
  local seconds peak_mb
  measure "${@:2}"
  peer=$1 peer_seconds=$seconds peer_mb=$peak_mb
}

# measure_peer for a script that prints the seconds of its own work last, leaving out Python's start.
measure_self_timed_peer() {
  measure_peer "$@"
  peer_seconds=$(tail -n 1 "$scratch/stdout")
}

# row TOOL INPUT [GFLOP]
# Prints `seconds`, `peak_mb` and any peer's figures, which it then clears. GFLOP, the arithmetic in
# the work's matrix products, gives the share of the matrix peak.
row() {
  local peak=
  if [[ -n ${3:-} ]]; then peak=$(matrix_peak); fi
  awk -v OFS='\t' -v tool="$1" -v input="$2" -v gflop="${3:-}" -v peak="$peak" \
    -v seconds="$seconds" -v mb="$peak_mb" \
    -v peer="${peer:-}" -v peer_seconds="${peer_seconds:-}" -v peer_mb="${peer_mb:-}" '
    function shown(format, value) { return value == "" ? "" : sprintf(format, value) }
    function time(value) { return shown(value < 100 ? "%.3g" : "%.0f", value) }
    BEGIN {
      print tool, input, time(seconds), shown("%.0f", mb),
        shown("%.2f", gflop == "" ? "" : gflop / seconds / peak), peer, time(peer_seconds),
        shown("%.0f", peer_mb), shown("%.2f", peer_seconds == "" ? "" : peer_seconds / seconds)
    }'
  peer='' peer_seconds='' peer_mb=''
}

# Prints the best GFLOP/s of a large product in the default precision, measured once per table.
matrix_peak() {
  [[ -s $BENCH_TABLE/peak ]] || "$build/test/matrix_peak" --threads "$threads" >"$BENCH_TABLE/peak"
  cat "$BENCH_TABLE/peak"
}

# seeded_model NAME
# Prints the path of an imported model with seeded weights, from test/data/manifests/NAME.tsv.gz.
seeded_model() {
  local model=$work/$1.safetensors
  if [[ ! -e $model ]]; then
    "$build/test/seeded_weights" "$root/test/data/manifests/$1.tsv.gz" "$scratch/seeded.safetensors"
    "$bin/rna-import" --quiet "$scratch/seeded.safetensors" -o "$model" >&2
    rm "$scratch/seeded.safetensors"
  fi
  echo "$model"
}

# random_fasta COUNT SHORTEST [LONGEST]
# Prints seeded records, whose lengths are log-uniform like those of real collections.
random_fasta() {
  awk -v count="$1" -v shortest="$2" -v longest="${3:-$2}" '
    function uniform() { return (state = state * 16807 % 2147483647) / 2147483647 }
    BEGIN {
      state = 20250101
      for (record = 1; record <= count; ++record) {
        sequence = ""
        for (n = int(shortest * (longest / shortest) ^ uniform() + 0.5); n > 0; --n) {
          sequence = sequence substr("ACGU", int(4 * uniform()) + 1, 1)
        }
        print ">rna" record "\n" sequence
      }
    }'
}

# encoder_gflop BLOCKS WIDTH HEADS FEED_FORWARD_WIDTH <FASTA
# Prints the arithmetic in a language model's linear layers and attention, for one-line sequences.
encoder_gflop() {
  awk -v blocks="$1" -v width="$2" -v ffn="$4" '
    !/^>/ { n = length($0) + 2; flop += 2 * blocks * n * width * (4 * width + 3 * ffn + 2 * n) }
    END { print flop / 1e9 }'
}

if [[ -z ${BENCH_TABLE:-} ]]; then
  export BENCH_TABLE=$scratch
  printf 'tool\tinput\tseconds\tpeak_mb\tshare_of_peak\tpeer\tpeer_seconds\tpeer_mb\tspeedup\n'
fi
