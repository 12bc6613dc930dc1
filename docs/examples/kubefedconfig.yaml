# Admitted, with every other setting filled in. See them with: kubectl get kubefedconfig kubefed -o yaml
apiVersion: core.kubefed.io/v1beta1
kind: KubeFedConfig
metadata:
  name: kubefed
spec:
  scope: Cluster
