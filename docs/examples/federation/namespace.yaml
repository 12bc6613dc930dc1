apiVersion: v1
kind: Namespace
metadata:
  name: demo
---
# An object reaches only the clusters that its namespace reaches.
apiVersion: types.kubefed.io/v1beta1
kind: FederatedNamespace
metadata:
  name: demo
  namespace: demo
spec:
  placement:
    clusterSelector: {}
