# One run of a subject. The harness fills in the names, the image, the command, the account and the files.
# The accounts and their roles are in ../manifests, and are the same as on the local back end.
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: kube-system}
spec:
  replicas: 1
  template:
    spec:
      hostNetwork: true # The node has no pod network.
      dnsPolicy: Default
      enableServiceLinks: false
      terminationGracePeriodSeconds: 1
      containers:
        - name: subject
          imagePullPolicy: Never # It came with `kind load`.
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
