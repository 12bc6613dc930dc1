# Admitted and suspended. The launcher works too, so the workers get a pod-index-offset, and cpu: 0.5 becomes "0.5".
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: allreduce
  labels:
    kueue.x-k8s.io/queue-name: research
spec:
  runLauncherAsWorker: true
  mpiReplicaSpecs:
    Launcher:
      template:
        spec:
          containers:
            - name: launcher
              image: registry.example.com/hpc/allreduce:1.0
              command: [mpirun, /opt/allreduce]
              resources:
                requests: {cpu: 0.5}
    Worker:
      replicas: 3
      template:
        metadata:
          annotations:
            kueue.x-k8s.io/podset-required-topology: example.com/rack
        spec:
          containers:
            - name: worker
              image: registry.example.com/hpc/allreduce:1.0
