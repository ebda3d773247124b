#!/usr/bin/env bash
# Trains on two nodes of four GPUs. The arguments are the training command:
#   sbatch examples/train.slurm rna-fold-train --recipe finetune --model protenix.safetensors \
#     --data set/ --set train.batch=8 -o run/
# For a run longer than the time limit, submit it several times: the jobs take turns, each continues
# from the last checkpoint, and those left over end without training.
#SBATCH --job-name=stemloop-train
#SBATCH --dependency=singleton
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=24:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# Ten minutes before the limit, finish the step or validation and save.
#SBATCH --signal=USR1@600
set -euo pipefail

# Some releases of Slurm do not pass --cpus-per-task on to srun.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" "$@"
