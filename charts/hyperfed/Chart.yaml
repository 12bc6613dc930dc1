apiVersion: v2
name: hyperfed
description: An admission webhook for ML jobs and federation objects, and a federation control plane
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [admission, kubeflow, kueue, kubefed]
annotations:
  artifacthub.io/license: Apache-2.0
