apiVersion: types.kubefed.io/v1beta1
kind: FederatedConfigMap
metadata:
  name: greeting
  namespace: demo
spec:
  template:
    data:
      text: hello
  placement:
    clusterSelector: {}
  overrides:
    - clusterName: member-1
      clusterOverrides:
        - path: /data/text
          value: bonjour
