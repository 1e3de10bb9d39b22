# Where the value of each option goes, in the file that would do the same: eksctl's, kops' or Terraform's.
# A path that ends in [] takes a list, one in {} takes pairs of keys and values, and one in ? is a switch.
# schemas.yaml classifies the other options.

eksctl:
  name n: name
  cluster c: cluster
  nodegroup-name: groupName
  region r: metadata.region
  zones: availabilityZones[]
  fargate: fargate?
  enable-auto-mode: autoModeConfig.enabled?
  without-nodegroup: withoutGroup?
  managed: managed?
  node-type t: group.instanceType
  instance-types: group.instanceTypes[]
  nodes N: group.desiredCapacity
  nodes-min m: group.minSize
  nodes-max M: group.maxSize
  node-volume-size: group.volumeSize
  max-pods-per-node: group.maxPodsPerNode
  node-ami-family: group.amiFamily
  node-labels: group.labels{}
  node-zones: group.availabilityZones[]
  subnet-ids: group.subnets[]
  spot: group.spot?
  tags: group.tags{}
  instance-selector-vcpus: group.instanceSelector.vCPUs
  instance-selector-memory: group.instanceSelector.memory
  instance-selector-gpus: group.instanceSelector.gpus
  instance-selector-cpu-architecture: group.instanceSelector.cpuArchitecture

kops:
  name: name
  cloud: spec.cloudProvider
  kubernetes-version: spec.kubernetesVersion
  cloud-labels: spec.cloudLabels{}
  networking: networking
  zones: zones[]
  node-count: count
  node-size: sizes[]
  node-volume-size: group.rootVolumeSize
  instance-manager: manager
  set override: settings{}

gcloud:
  cluster: cluster
  zone z region location: location
  node-locations: node_locations[]
  cluster-version node-version: version
  node-pool: pool
  num-nodes size: initial_node_count
  enable-autoscaling: is_autoscaled?
  min-nodes: autoscaling.min_node_count
  max-nodes: autoscaling.max_node_count
  total-min-nodes: autoscaling.total_min_node_count
  total-max-nodes: autoscaling.total_max_node_count
  max-pods-per-node default-max-pods-per-node: max_pods_per_node
  machine-type m: node_config.machine_type
  disk-size: node_config.disk_size_gb
  image-type: node_config.image_type
  node-labels: node_config.labels{}
  node-taints: taints[]
  spot: node_config.spot?
  preemptible: node_config.preemptible?
  accelerator: node_config.guest_accelerator{}
  enable-autoprovisioning: cluster_autoscaling.enabled?
  autoscaling-profile: cluster_autoscaling.autoscaling_profile
  enable-network-policy: network_policy.enabled?
  workload-pool: workload_identity_config.workload_pool

az:
  name n: name
  nodepool-name: pool.name
  location l: location
  kubernetes-version k: kubernetes_version
  network-plugin: network_profile.network_plugin
  network-plugin-mode: network_profile.network_plugin_mode
  network-policy: network_profile.network_policy
  enable-addons a: addon_profile[]
  enable-azure-monitor-metrics: monitor_metrics?
  enable-defender: microsoft_defender?
  enable-asm enable-azure-service-mesh: service_mesh_profile?
  enable-acns enable-blob-driver enable-pod-identity: other_agents?
  network-dataplane: network_profile.network_data_plane
  node-provisioning-mode sku: node_provisioning_profile.mode
  cluster-autoscaler-profile ca-profile: profile{}
  node-count c: pool.node_count
  enable-cluster-autoscaler update-cluster-autoscaler e: pool.auto_scaling_enabled?
  disable-cluster-autoscaler d: is_fixed?
  min-count: pool.min_count
  max-count: pool.max_count
  node-vm-size s: pool.vm_size
  node-osdisk-size: pool.os_disk_size_gb
  max-pods m: pool.max_pods
  zones z: pool.zones[]
  labels nodepool-labels: pool.node_labels{}
  node-taints nodepool-taints: pool.node_taints[]
  priority: pool.priority
  os-type: pool.os_type
  mode: pool.mode

aws:
  nodegroup-name: nodegroupName
  scaling-config: scalingConfig{}
  instance-types: instanceTypes[]
  subnets: subnets[]
  disk-size: diskSize
  ami-type: amiType
  capacity-type: capacityType
  labels: labels{}
  tags: tags{}
  launch-template: launchTemplate{}

kubectl:
  namespace n: namespace
  labels l: labels{}
  restart: restart
  replicas r: replicas
  min: min
  max: max
