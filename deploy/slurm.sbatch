#!/usr/bin/env bash
# Runs one scenario with a worker on each node. Submit it from the project's root, which must be on
# a file system that the nodes share, after ./weft has been built once:
#
#   sbatch --nodes 8 deploy/slurm.sbatch examples/colossus.conf [--set key=value ...]
#
# The run folder is weft-data/JOB/1, and the page's token is in weft-data/JOB/token.
#SBATCH --job-name=weft
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill
#SBATCH --time=01:00:00
set -euo pipefail

weft=${WEFT:-$SLURM_SUBMIT_DIR/weft}
data=$SLURM_SUBMIT_DIR/weft-data/$SLURM_JOB_ID
export WEFT_SERVER=$SLURMD_NODENAME:${WEFT_PORT:-$((20000 + SLURM_JOB_ID % 10000))}
WEFT_TOKEN=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
export WEFT_TOKEN

mkdir -p "$data"
(umask 077 && echo "$WEFT_TOKEN" >"$data/token")
trap 'kill $(jobs -p) 2>/dev/null' EXIT

# The server holds no devices, so it leaves its node's memory to the worker there.
JAVA_OPTS=-Xmx4g "$weft" serve --host 0.0.0.0 --advertise "$SLURMD_NODENAME" --port "${WEFT_SERVER##*:}" \
  --data "$data" --min-workers "$SLURM_JOB_NUM_NODES" &
server=$!
srun --no-kill --kill-on-bad-exit=0 --wait=0 --cpus-per-task="$SLURM_CPUS_ON_NODE" \
  bash -c 'exec "$0" worker --join "$WEFT_SERVER" --host 0.0.0.0 --advertise "$SLURMD_NODENAME"' "$weft" &

until "$weft" runs >/dev/null 2>&1; do
  kill -0 "$server"
  sleep 1
done
"$weft" submit --wait "$@"
