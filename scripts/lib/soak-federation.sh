# shellcheck shell=bash
# The modes of scripts/soak that run the controller manager.

modes+=(
  "leader [ROUNDS [SEED]]   kill or pause the leader at random moments; 50 rounds and a new seed by default"
  "growth [OBJECTS...]      CPU time and peak memory for 1000 and 10000 objects; HYPERFED may name the binary"
)

soak_leader() {
  need_control_plane
  HYPERFED_ROUNDS=${1:-50} HYPERFED_SEED=${2:-$RANDOM} \
    cargo test --workspace --locked --quiet --test '*' -- --nocapture leader_faults::
}

soak_growth() {
  local objects
  need_control_plane
  (($#)) || set -- 1000 10000
  HYPERFED=${HYPERFED:-$(build_hyperfed release)}
  export HYPERFED
  for objects; do
    # The driver's own speed is not measured, so it is not optimised.
    HYPERFED_OBJECTS=$objects cargo test --workspace --locked --quiet --bench propagation
  done
}
