- id: hyperfed-check
  name: hyperfed check
  description: Gives the admission webhook's verdict on Kubernetes manifests. Needs hyperfed on PATH.
  entry: hyperfed check
  language: system
  files: \.(ya?ml|json)$
  # One process, since a file may be another's look-up.
  require_serial: true
