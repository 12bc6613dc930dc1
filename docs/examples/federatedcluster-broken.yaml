# Refused, for the three mistakes marked.
apiVersion: core.kubefed.io/v1beta1
kind: FederatedCluster
metadata:
  name: oslo
spec:
  apiEndpoint: https://oslo.example.com:64430000 # no such port
  proxyURL: proxy.example.com:3128 # no scheme
  secretRef:
    name: oslo-token
  taints:
    - key: maintenance
      effect: PreferNoSchedule # only NoSchedule and NoExecute
