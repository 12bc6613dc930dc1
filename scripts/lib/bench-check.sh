# shellcheck shell=bash disable=SC2154
# Implements scripts/bench --check. That script sources this file, with $root and $rounds set.

hyperfed=${HYPERFED-} baseline=${HYPERFED_BASELINE-}
if [[ -z $hyperfed || -z $baseline ]]; then
  step "Building the release binary and the baseline"
  built=$(cargo build --manifest-path "$root/Cargo.toml" --locked --release --bin hyperfed --bin parse-only \
    --message-format json-render-diagnostics | executable_built)
  : "${hyperfed:=$(grep '/hyperfed$' <<<"$built")}" "${baseline:=$(grep '/parse-only$' <<<"$built")}"
fi

work=$(mktemp -d "${TMPDIR:-/tmp}/hyperfed-bench.XXXXXX")
trap 'rm -rf "$work"' EXIT

# manifests COUNT [FOLDER]: writes COUNT jobs with distinct names, alternating between the example jobs.
# They go to standard output as one stream, or into FOLDER as separate files.
manifests() {
  awk -v count="$1" -v folder="${2-}" '
    FNR == 1 { kinds++ }
    { text[kinds] = text[kinds] $0 "\n" }
    END {
      for (i = 0; i < count; i++) {
        job = text[i % kinds + 1]
        sub(/\n  name: /, "&j" i "-", job)
        if (folder == "") printf "%s---\n", job
        else { file = folder "/" i ".yaml"; printf "%s", job >file; close(file) }
      }
    }' "$root"/docs/examples/{pytorchjob,mpijob}.yaml
}
mkdir "$work/10000-files"
manifests 10000 "$work/10000-files"
manifests 10000 >"$work/10000-in-one"
manifests 1000 >"$work/1000-in-one"

# measure COMMAND...: prints the command's CPU time and wall-clock time, in seconds.
measure() {
  local TIMEFORMAT='%3U %3S %3R'
  { time "$@" >/dev/null 2>&3; } 3>&2 2>&1 | awk '{ printf "%s %s ", $1 + $2, $3 }'
}

step "$rounds interleaved rounds on $(nproc) cores; medians"
printf '%-14s %9s %9s %7s %11s %7s %11s %7s\n' jobs "check CPU" wall cores "values CPU" ratio "events CPU" ratio
for input in 10000-files 10000-in-one 1000-in-one; do
  for ((round = 0; round < rounds; round++)); do
    measure "$hyperfed" check "$work/$input" "$root/docs/examples/queue.yaml"
    measure "$baseline" values "$work/$input"
    measure "$baseline" events "$work/$input"
    echo
  done >"$work/rounds"
  for column in 1 2 3 5; do cut -d' ' -f$column "$work/rounds" | median; done | xargs | awk -v input=$input '{
    printf "%-14s %7.2f s %7.2f s %7.1f %9.2f s %7.2f %9.2f s %7.2f\n", input, $1, $2, $1 / $2, $3, $1 / $3, $4, $1 / $4
  }'
done
