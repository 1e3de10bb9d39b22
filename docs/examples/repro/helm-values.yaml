cloudProvider: aws
awsRegion: eu-west-1
autoscalingGroups:
  - {name: eks-general-4ac2f1, minSize: 1, maxSize: 2}
  - {name: eks-gpu-9be310, minSize: 0, maxSize: 2}
extraArgs:
  v: 4
  expander: priority
  skip-nodes-with-local-storage: false
expanderPriorities:
  50: [".*general.*"]
  10: [".*"]
