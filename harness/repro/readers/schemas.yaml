# Every field of each source that its reader does not honour. One that is in neither list is refused too.
#
# A section is named after the key under which its fields stand, and `top` is the document itself.
#   harmless  The field cannot change which nodes are added or removed, nor which pods fit. A * stands for any text.
#   refused   It can, and a replay cannot honour it. The text finishes the sentence "It ...".

kubernetes:
  metadata:
    harmless: >-
      name namespace generateName uid resourceVersion generation selfLink creationTimestamp deletionTimestamp
      deletionGracePeriodSeconds finalizers managedFields ownerReferences clusterName
  ownerReferences: {harmless: apiVersion uid blockOwnerDeletion}
  # Of pods, their controllers, nodes, volumes, claims and VPAs.
  spec:
    harmless: >-
      activeDeadlineSeconds automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks hostAliases hostIPC
      hostPID hostUsers hostname hostnameOverride imagePullSecrets os readinessGates restartPolicy securityContext
      serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain terminationGracePeriodSeconds
      minReadySeconds paused progressDeadlineSeconds revisionHistoryLimit rollbackTo strategy templateGeneration
      updateStrategy serviceName ordinals persistentVolumeClaimRetentionPolicy backoffLimit backoffLimitPerIndex
      completionMode managedBy manualSelector maxFailedIndexes podFailurePolicy podReplacementPolicy successPolicy
      ttlSecondsAfterFinished concurrencyPolicy failedJobsHistoryLimit schedule startingDeadlineSeconds
      successfulJobsHistoryLimit timeZone podCIDR podCIDRs configSource externalID accessModes capacity claimRef
      mountOptions persistentVolumeReclaimPolicy storageClassName volumeMode volumeAttributesClassName dataSource
      dataSourceRef csi local hostPath nfs iscsi fc rbd cephfs glusterfs cinder awsElasticBlockStore azureDisk azureFile
      gcePersistentDisk vsphereVolume portworxVolume flexVolume recommenders image imagePullPolicy env envFrom
      volumeMounts livenessProbe readinessProbe startupProbe
    refused:
      resourceClaims: asks for devices, which a replay does not have
      workloadRef: has pods scheduled as a gang
      schedulingGroup: has pods scheduled as a gang
      selector: chooses among volumes that exist already
      startupBoost: raises requests while a pod starts
  jobTemplate: {harmless: metadata}
  containers: &container
    harmless: >-
      image imagePullPolicy command args env envFrom workingDir volumeMounts volumeDevices livenessProbe readinessProbe
      startupProbe lifecycle securityContext stdin stdinOnce tty terminationMessagePath terminationMessagePolicy
      resizePolicy restartPolicyRules
  initContainers: *container
  resources:
    refused: {claims: "asks for devices, which a replay does not have"}
  ports: {harmless: name}
  volumes:
    # An ephemeral volume is made wherever its pod goes.
    harmless: configMap secret projected downwardAPI csi ephemeral nfs image gitRepo azureFile cephfs glusterfs flexVolume
    refused:
      awsElasticBlockStore: &disk is a disk that one node at a time can attach, in a zone that is not given
      azureDisk: *disk
      gcePersistentDisk: *disk
  emptyDir: {harmless: sizeLimit}
  hostPath: {harmless: path type}
  persistentVolumeClaim: {harmless: readOnly}
  volumeClaimTemplates: {harmless: apiVersion kind status}
  taints: {harmless: timeAdded}
  status:
    harmless: >-
      addresses daemonEndpoints nodeInfo images volumesInUse volumesAttached config phase features runtimeHandlers
      declaredFeatures conditions observedGeneration
  conditions: {harmless: lastHeartbeatTime lastTransitionTime reason message}
  updatePolicy: {harmless: evictAfterOOMSeconds}
  # Of whole objects, and of parts of a pod's spec.
  top:
    harmless: >-
      description provisioner parameters reclaimPolicy allowVolumeExpansion mountOptions spec
      selector image imagePullSecrets serviceAccountName securityContext restartPolicy dnsPolicy name nodeMetrics podMetrics

# Any other annotation is either kept, because an autoscaler reads it, or is read by nothing that places pods.
annotations:
  top:
    refused:
      autoscaling.x-k8s.io/consume-provisioning-request: &provisioned has a pod wait for a ProvisioningRequest
      cluster-autoscaler.kubernetes.io/consume-provisioning-request: *provisioned
      alpha.jobset.sigs.k8s.io/exclusive-topology: &exclusive keeps each group of pods to nodes of its own; add the pods
      leaderworkerset.sigs.k8s.io/exclusive-topology: *exclusive
      leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: *exclusive
      scheduler.alpha.kubernetes.io/node-selector: &namespaced changes every pod of a namespace; put it into the pods
      scheduler.alpha.kubernetes.io/defaultTolerations: *namespaced

kinds:
  top:
    # Only asked of the manifests in Terraform, where these often have names that are not literals.
    harmless: >-
      Namespace Secret Service ServiceAccount Ingress* *Role *RoleBinding *Issuer Certificate *SecretStore ExternalSecret
      NetworkPolicy CustomResourceDefinition *Monitor PrometheusRule Gateway GatewayClass *Route VirtualService
      DestinationRule *endConfig ManagedCertificate SecretProviderClass SealedSecret AppProject EC2NodeClass AWSNodeTemplate
    refused:
      CapacityBuffer: keeps spare room, for which a replay has no controller
      CSINode: limits the volumes of a node; a replay gives every node a limit of 25
      CSIStorageCapacity: limits where volumes can be made
      KubeSchedulerConfiguration: changes where the scheduler puts pods
      NodePool: has Karpenter add nodes, which a replay does not run
      Provisioner: has Karpenter add nodes, which a replay does not run
      ProvisioningRequest: asks for nodes, and a replay does not pass such requests on
      ResourceQuota: may keep pods from being made
      KubeletConfiguration: changes what nodes offer, and names no group; say pods=N in --node-group
      NodeConfig: changes what nodes offer, and names no group; say pods=N in --node-group
      MachineAutoscaler: sets a group's limits; give them with --node-group
      ClusterAutoscaler: holds the autoscaler's settings; give them as flags

flags:
  top:
    # Those for provisioning requests, buffers, quotas and devices do nothing without objects that are refused.
    harmless: >-
      add-dir-header address alsologtostderr alsologtostderrthreshold async-node-groups aws-use-static-instance-list
      bulk-mig-instances-listing-enabled capacity-buffer-controller-enabled capacity-buffer-pod-dry-run-enabled
      capacity-buffer-pod-injection-enabled check-capacity-batch-processing check-capacity-processor-instance
      check-capacity-provisioning-request-batch-timebox check-capacity-provisioning-request-max-batch-size cloud-config
      cloud-provider cluster-name cluster-snapshot-parallelism clusterapi-cloud-config-authoritative
      debugging-snapshot-enabled dynamic-node-delete-delay-after-taint-enabled emit-per-nodegroup-metrics
      enable-dynamic-resource-allocation enable-provisioning-requests estimator feature-gates frequent-loops-enabled
      gce-concurrent-refreshes gce-expander-ephemeral-storage-support gce-mig-instances-min-refresh-wait-time
      grpc-expander-cert grpc-expander-url kube-api-content-type kube-client-burst kube-client-qps kubeconfig kubernetes
      leader-elect leader-elect-lease-duration leader-elect-renew-deadline leader-elect-resource-lock
      leader-elect-resource-name leader-elect-resource-namespace leader-elect-retry-period
      legacy-stderr-threshold-behavior log-backtrace-at log-dir log-file log-file-max-size log-flush-frequency
      log-json-info-buffer-size log-json-split-stream log-text-info-buffer-size log-text-split-stream logging-format
      logtostderr max-autoprovisioned-node-group-count max-bulk-soft-taint-time max-failing-time max-inactivity
      max-node-skip-eval-time-tracker-enabled max-startup-time namespace node-autoprovisioning-enabled
      node-group-auto-discovery node-removal-latency-tracking-enabled nodes one-output
      predicate-parallelism profiling provisioning-request-initial-backoff-time
      provisioning-request-max-backoff-cache-size provisioning-request-max-backoff-time record-duplicated-events regional
      salvo-scale-up-budget scaleup-simulation-for-skipped-node-groups-enabled scan-interval skip-headers
      skip-log-headers status-config-map-name stderrthreshold user-agent v vmodule write-status-configmap
      checkpoints-gc-interval checkpoints-timeout kube-api-burst kube-api-qps memory-saver min-checkpoints
      recommender-interval recommender-name update-worker-count updater-interval eviction-rate-burst eviction-rate-limit
      use-admission-controller-status humanize-memory
    refused:
      capacity-quotas-enabled: limits growth by quotas, which a replay does not have
      enable-csi-node-aware-scheduling: needs attach limits in the provider's templates
      scheduler-config-file: changes where the autoscaler expects pods to fit

eksctl:
  top:
    harmless: >-
      apiVersion kind accessConfig capabilities cloudWatch controlPlaneScalingConfig gitops git iam iamIdentityMappings
      identityProviders kubeAPIServerConfig kubeControllerManagerConfig outpost privateCluster remoteNetworkConfig
      secretsEncryption upgradePolicy zonalShiftConfig localZones status
    refused:
      kubeSchedulerConfig: changes where the scheduler puts pods
  metadata: {harmless: annotations forceUpdateVersion rollbackConfig tags version}
  kubernetesNetworkConfig: {harmless: serviceIPv4CIDR serviceIPv6CIDR}
  addonsConfig: {harmless: autoApplyPodIdentityAssociations}
  autoModeConfig: {harmless: nodePools nodeRoleARN permissionsBoundaryARN}
  addons:
    harmless: >-
      attachPolicy attachPolicyARNs namespaceConfig owners permissionsBoundary podIdentityAssociations publishers
      resolveConflicts serviceAccountRoleARN tags types useDefaultPodIdentityAssociations version wellKnownPolicies
  vpc:
    harmless: >-
      autoAllocateIPv6 cidr clusterEndpoints controlPlaneEgressMode controlPlaneOnPrivateSubnets
      controlPlaneSecurityGroupIDs controlPlaneSubnetIDs extraCIDRs extraIPv6CIDRs hostnameType id ipv6Cidr ipv6Pool
      manageSharedNodeSecurityGroupRules nat publicAccessCIDRs securityGroup sharedNodeSecurityGroup tags
  fargateProfiles: {harmless: name podExecutionRoleARN subnets tags status}
  nodeGroups: &eksctl-group
    harmless: >-
      additionalVolumes ami asgMetricsCollection capacityReservation classicLoadBalancerNames clusterDNS containerRuntime
      cpuCredits disableIMDSv1 disablePodIMDS ebsOptimized enableDetailedMonitoring enclaveEnabled iam
      instanceMarketOptions instanceName instancePrefix maxInstanceLifetime nodeRepairConfig outpostARN placement
      releaseVersion securityGroups ssh allowSSH sshPublicKeyPath targetGroupARNs updateConfig volumeEncrypted volumeIOPS
      volumeKmsKeyID volumeName volumeThroughput volumeType
  managedNodeGroups: *eksctl-group
  instancesDistribution:
    harmless: >-
      capacityRebalance maxPrice onDemandBaseCapacity
      spotInstancePools
  instanceSelector:
    refused: {neuron_devices: "chooses by devices that the table of machine types does not count"}
  bottlerocket: {harmless: enableAdminContainer}

# A kubelet's own configuration, as eksctl, kops and Bottlerocket pass it on.
kubelet:
  top:
    harmless: >-
      allowPrivileged allowedUnsafeSysctls anonymousAuth apiServers authentication authenticationTokenWebhook
      authenticationTokenWebhookCacheTtl authorization authorizationMode babysitDaemons bootstrapKubeconfig cgroupDriver
      cgroupRoot clientCaFile cloudProvider clusterDNS clusterDnsIp clusterDomain configureCbr0 containerLogMaxFiles
      containerLogMaxSize cpuCFSQuota cpuCFSQuotaPeriod cpuManagerPolicy cpuManagerPolicyOptions
      crashLoopBackOffMaxContainerRestartPeriod dockerDisableSharedPID enableCadvisorJsonEndpoints enableCustomMetrics
      enableDebuggingHandlers enforceNodeAllocatable eventBurst eventQPS eventRecordQPS evictionMaxPodGracePeriod
      evictionMinimumReclaim evictionPressureTransitionPeriod evictionSoft evictionSoftGracePeriod
      experimentalAllowedUnsafeSysctls failSwapOn featureGates hairpinMode hostnameOverride housekeepingInterval
      imageGCHighThresholdPercent imageGCLowThresholdPercent imageMaximumGCAge imageMinimumGCAge
      imagePullProgressDeadline kernelMemcgNotification kubeAPIBurst kubeAPIQPS kubeReservedCgroup kubeconfigPath
      kubeletCgroups logFormat logLevel maxParallelImagePulls memorySwapBehavior networkPluginMTU networkPluginName
      nodeLeaseDurationSeconds nodeStatusUpdateFrequency nonMasqueradeCIDR podCIDR podInfraContainerImage
      podManifestPath podPidsLimit protectKernelDefaults readOnlyPort reconcileCIDR registerNode registryBurst
      registryPullQPS requireKubeconfig resolvConf rootDir rotateCertificates runtimeCgroups runtimeRequestTimeout
      seccompDefault seccompProfileRoot serializeImagePulls serverTLSBootstrap shutdownGracePeriod
      shutdownGracePeriodCriticalPods streamingConnectionIdleTimeout systemCgroups systemReservedCgroup tlsCertFile
      tlsCipherSuites tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy volumePluginDirectory volumeStatsAggPeriod
    refused:
      experimentalAllocatableIgnoreEviction: changes what is allocatable
      nvidiaGPUs: offers GPUs under a resource name of old releases
      podsPerCore: limits the pods of a node; say pods=N in --node-group
      registerSchedulable: may keep pods off new nodes
      reservedSystemCPUs: changes what is allocatable

kops-cluster:
  spec:
    harmless: >-
      DisableSubnetTags additionalNetworkCIDRs additionalPolicies additionalSans api assets authentication authorization
      awsLoadBalancerController certManager channel cloudConfig cloudControllerManager clusterDNSDomain configBase
      configStore containerRuntime containerd dnsControllerGossipConfig dnsZone docker egressProxy encryptionConfig
      etcdClusters externalDns externalPolicies fileAssets gossipConfig hooks iam isolateMasters karpenter keyStore
      kubeAPIServer kubeControllerManager kubernetesApiAccess masterInternalName masterKubelet controlPlaneKubelet
      masterPublicName metricsServer networkCIDR networkID nodeAuthorization nodePortAccess nonMasqueradeCIDR ntp
      packages podCIDR podIdentityWebhook project rollingUpdate secretStore serviceAccountIssuerDiscovery
      serviceClusterIPRange snapshotController sshAccess sshKeyName sysctlParameters target topology updatePolicy
      useHostCertificates warmPool openstackServiceAccount
    refused:
      addons: installs manifests that are not given
  networking:
    harmless: >-
      classic cni external gce gcp kubenet networkCIDR networkID additionalNetworkCIDRs nonMasqueradeCIDR podCIDR
      serviceClusterIPRange topology egressProxy isolateControlPlane tagSubnets
    refused:
      lyftvpc: &cni runs a DaemonSet whose requests are not known here
      romana: *cni
  clusterAutoscaler:
    harmless: awsUseStaticInstanceList cpuRequest memoryRequest emitPerNodegroupMetrics image podAnnotations
  kubeScheduler:
    harmless: >-
      authenticationKubeconfig authorizationAlwaysAllowPaths authorizationKubeconfig burst cpuLimit cpuRequest
      enableContentionProfiling enableProfiling featureGates image kubeAPIBurst kubeAPIQPS leaderElection logFormat
      logLevel master memoryLimit memoryRequest qps tlsCertFile tlsPrivateKeyFile
    refused:
      maxPersistentVolumes: limits the volumes of a node
      usePolicyConfigMap: changes where the scheduler puts pods

kops-group:
  spec:
    harmless: >-
      additionalSecurityGroups additionalUserData associatePublicIp associatePublicIP capacityRebalance compressUserData
      containerd cpuCredits detailedInstanceMonitoring externalLoadBalancers fileAssets gcpProvisioningModel hooks iam
      image instanceInterruptionBehavior instanceMetadata instanceProtection maxInstanceLifetime packages
      rollingUpdate rootVolumeDeleteOnTermination rootVolumeEncryption rootVolumeEncryptionKey rootVolumeIops
      rootVolumeOptimization rootVolumeThroughput rootVolumeType securityGroupOverride spotDurationInMinutes
      sysctlParameters tenancy updatePolicy volumeMounts volumes volumeSize instanceLifecycle warmPool kubernetesVersion
  rootVolume: {harmless: volume* type iops throughput optimization encryption encryptionKey}
  guestAccelerators: {harmless: acceleratorType}
  mixedInstancesPolicy:
    harmless: onDemandBase spotInstancePools

# The autoscaler's own pod is not deployed, so what places it is harmless. Helm drops a value that the chart does not
# read, so chart.py also passes over any other that speaks of neither flags nor groups.
chart:
  top:
    harmless: >-
      affinity additionalLabels awsAccessKeyID awsRegion awsSecretAccessKey azureClientID azureClientSecret
      azureClusterName azureNodeResourceGroup azureResourceGroup azureSubscriptionID azureTenantID
      azureUseManagedIdentityExtension azureUserAssignedIdentityID azureUseWorkloadIdentityExtension azureVMType
      azureEnableForceDelete azureEnableVMSSEtag civoApiUrl civoApiKey civoClusterID civoRegion cloudConfigPath
      cloudProvider clusterAPICloudConfigPath clusterAPIConfigMapsNamespace clusterAPIKubeconfigSecret clusterAPIMode
      clusterAPIWorkloadKubeconfigPath containerSecurityContext deployment dnsConfig dnsPolicy enabled envFromConfigMap
      envFromSecret extraEnv extraEnvConfigMaps extraEnvSecrets extraVolumeMounts extraVolumes extraVolumeSecrets
      initContainers fullnameOverride global hostNetwork image imagePullSecrets kubeTargetVersionOverride
      kwokConfigMapName magnumCABundlePath magnumClusterName nameOverride nodeSelector podAnnotations
      podDisruptionBudget podLabels podSecurityPolicy priorityClassName priorityConfigMapAnnotations prometheusRule rbac
      replicaCount resources revisionHistoryLimit securityContext service serviceAccount serviceMonitor spotinst
      sslCertPath sslCertHostPath tolerations topologySpreadConstraints updateStrategy vpa secretKeyRefNameOverride
      hpa serviceMonitor* metrics* *Probe

status:
  top: {harmless: time autoscalerStatus message clusterWide}
  nodeGroups: {harmless: scaleDown}
  health: {harmless: status lastProbeTime lastTransitionTime}
  nodeCounts: {harmless: unregistered}
  registered: {harmless: ready notStarted beingDeleted unready}
  scaleUp: {harmless: lastProbeTime lastTransitionTime}
  backoffInfo: {harmless: errorMessage}

cluster-api:
  spec:
    harmless: >-
      clusterName minReadySeconds paused progressDeadlineSeconds revisionHistoryLimit rollout rolloutAfter strategy
      remediation deletion deletePolicy machineNaming machineNamingStrategy providerID providerIDList version
      nodeDrainTimeout nodeVolumeDetachTimeout nodeDeletionTimeout readinessGates lifecycleHooks authoritativeAPI
      versions
  metadata: {harmless: annotations}
  machineDeployments: &workers
    harmless: >-
      deletion healthCheck machineHealthCheck minReadySeconds nodeDeletionTimeout nodeDrainTimeout
      nodeVolumeDetachTimeout readinessGates rollout strategy
  machinePools: *workers
  managed:
    harmless: >-
      name mode eksNodegroupName nodePoolName roleName role* additional* amiType amiVersion remoteAccess providerIDList
      updateConfig availabilityZoneSubnetType subnetIDs subnetName osDiskType diskType imageType management nodeNetwork
      nodeSecurity scaleDownMode enable* linuxOSConfig azureName owner type count kubeletConfig kubeletDiskType
      spotMaxPrice orchestratorVersion osSKU lifecycleHooks tags
  scaling: {harmless: locationPolicy}
  capacity:
    refused:
      csi-driver: limits the volumes of a node
      dra-driver: offers devices, which a replay does not have

# Arguments of Terraform's resources and modules, by their types or by the blocks that they are in.
terraform:
  aws_eks_cluster:
    harmless: >-
      name role_arn version vpc_config access_config enabled_cluster_log_types encryption_config tags tags_all region
      kubernetes_network_config bootstrap_self_managed_addons upgrade_policy zonal_shift_config storage_config
      outpost_config remote_network_config force_update_version deletion_protection control_plane_scaling_config
  aws_eks_node_group:
    harmless: >-
      cluster_name node_role_arn node_group_name_prefix force_update_version release_version version remote_access
      update_config node_repair_config region tags tags_all warm_pool_config
      node_role nodegroup_arn created_at modified_at status resources health force_update_enabled
  launch_template: {harmless: version}
  aws_launch_template:
    harmless: >-
      name name_prefix description image_id key_name ebs_optimized iam_instance_profile metadata_options monitoring
      network_interfaces vpc_security_group_ids security_group_names tag_specifications tags update_default_version
      default_version credit_specification instance_market_options capacity_reservation_specification enclave_options
      private_dns_name_options disable_api_termination disable_api_stop maintenance_options region security_group_ids
      security_groups associate_public_ip_address kernel_id ram_disk_id placement license_specification
      hibernation_options instance_initiated_shutdown_behavior tags_all
  eks_module_group:
    harmless: >-
      *security_group* *iam_* *_role *_arn *_arns *ssh* *_tags *name_prefix create_schedule autoscaling_enabled azs
      use_name_prefix description ami_id ami_release_version use_latest_ami_release_version force_update_version
      update_config node_repair_config create_launch_template use_custom_launch_template launch_template_name
      launch_template_use_name_prefix launch_template_description launch_template_tags launch_template_version
      ebs_optimized enable_monitoring metadata_options key_name remote_access vpc_security_group_ids
      attach_cluster_primary_security_group create_security_group security_group_rules network_interfaces
      create_iam_role iam_role_arn iam_role_name iam_role_use_name_prefix iam_role_description iam_role_tags
      iam_role_additional_policies iam_role_attach_cni_policy iam_role_policy_statements tags additional_tags
      enable_bootstrap_user_data instance_market_options capacity_reservation_specification instance_refresh
      credit_specification create_access_entry kubernetes_version cluster_version disk_type root_volume_type
      additional_security_group_ids spot_price public_ip platform create_placement_group image_id iam_instance_profile
      security_group_ids security_groups associate_public_ip_address monitoring tag_specifications health_check_type
      health_check_grace_period target_group_arns partition account_id cluster_* launch_template_*
      update_*default_version disable_api_termination kernel_id ram_disk_id enclave_* maintenance_options
      license_specifications private_dns_name_options additional_cluster_dns_ips instance_initiated_shutdown_behavior
      ignore_failed_scaling_activities context capacity_rebalance default_instance_warmup default_cooldown
      protect_from_scale_in placement_group placement_tenancy *force_delete termination_policies max_instance_lifetime
      enabled_metrics metrics_granularity *initial_lifecycle_hooks instance_maintenance_policy ami_id_windows root_iops
      root_volume_throughput root_block_device_name* root_kms_key_id root_encrypted load_balancers
      additional_ebs_volumes warm_pool snapshot_id eni_delete interface_type cpu_credits market_type metadata_http_*
      on_demand_base_capacity spot_instance_pools spot_max_price instance_refresh_* placement efa_indices
      enable_efa_only region timeouts availability_zones create_autoscaling_group *_id_override instance_name
      launch_template_os wait_for_* force_delete_warm_pool service_linked_role_arn min_elb_capacity enable_metrics
      update_default_version max_unavailable max_unavailable_percentage ec2_ssh_key load_balancer_names
      metrics_collection notification_configuration* lifecycle_hook_specification_list
      new_instances_protected_from_scale_in cooldown instance_monitoring ebs_block_device disable_api_stop
      private_networking user_data_format initial_lifecycle_hook license_specification
  google_container_node_pool: &gke-pool
    harmless: >-
      project name_prefix version management upgrade_settings placement_policy network_config queued_provisioning
      node_drain_config
  node_pool: *gke-pool
  autoscaling: {harmless: location_policy}
  boot_disk: {harmless: disk_type provisioned_iops provisioned_throughput}
  node_config:
    harmless: >-
      disk_type oauth_scopes service_account metadata tags resource_labels resource_manager_tags logging_variant
      shielded_instance_config workload_metadata_config gcfs_config gvnic boot_disk_kms_key min_cpu_platform
      linux_node_config reservation_affinity confidential_nodes local_ssd_count kubelet_config containerd_config
      fast_socket local_nvme_ssd_block_config enable_confidential_storage secondary_boot_disks host_maintenance_policy
      auto_repair auto_upgrade enable_gcfs enable_gvnic enable_secure_boot enable_integrity_monitoring location_policy
      max_surge max_unavailable strategy node_metadata pod_range enable_private_nodes cpu_manager_policy cpu_cfs_quota
      *_service_account gpu_driver_version placement_policy pod_pids_limit insecure_kubelet_readonly_port_enabled
      cpu_cfs_quota_period allowed_unsafe_sysctls container_log_max_* image_gc_* image_m*_gc_age batch_*
      node_pool_soak_duration consume_reservation_type enable_confidential_nodes enable_fast_socket
      enable_nested_virtualization local_nvme_ssd_count local_ssd_encryption_mode secondary_boot_disk* storage_pools
      provisioned_* total_egress_bandwidth_tier performance_monitoring_unit respect_pdb_during_node_pool_deletion
      windows_node_config* sole_tenant_config node_group reservation_affinity_* service_account_*
    refused:
      sandbox_config: adds a taint and a runtime's overhead
      advanced_machine_features: may change the number of CPUs
      ephemeral_storage_local_ssd_config: &ssd changes the disk; say disk=SIZE in --node-group
      local_ssd_ephemeral_count: *ssd
      local_ssd_ephemeral_storage_count: *ssd
      sandbox_enabled: adds a taint and a runtime's overhead
  google_container_cluster:
    harmless: >-
      name project description network subnetwork networking_mode ip_allocation_policy cluster_ipv4_cidr addons_config
      deletion_protection release_channel min_master_version node_version maintenance_policy master_auth
      master_authorized_networks_config private_cluster_config workload_identity_config logging_service logging_config
      monitoring_service monitoring_config network_policy binary_authorization database_encryption resource_labels
      enable_shielded_nodes enable_legacy_abac enable_intranode_visibility enable_l4_ilb_subsetting datapath_provider
      dns_config gateway_api_config notification_config cost_management_config authenticator_groups_config fleet
      vertical_pod_autoscaling security_posture_config secret_manager_config node_pool_defaults default_snat_status
      confidential_nodes resource_usage_export_config control_plane_endpoints_config enable_kubernetes_alpha
      pod_security_policy_config enterprise_config enable_multi_networking enable_tpu enable_fqdn_network_policy
      enable_cilium_clusterwide_network_policy enable_binary_authorization enable_k8s_beta_apis cluster_telemetry
      identity_service_config service_external_ips_config mesh_certificates protect_config private_ipv6_google_access
      allow_net_admin node_pool_auto_config user_managed_keys_config in_transit_encryption_config
      anonymous_authentication_config rbac_binding_config pod_autoscaling gke_auto_upgrade_config
      disable_l4_lb_firewall_reconciliation workload_alts_config network_performance_config master_ipv4_cidr_block
      private_cluster tpu_config secret_sync_config
  azurerm_kubernetes_cluster_node_pool: &aks-pool
    harmless: >-
      kubernetes_cluster_id vnet_subnet_id pod_subnet_id type tags os_disk_type os_sku eviction_policy spot_max_price
      upgrade_settings temporary_name_for_rotation enable_node_public_ip node_public_ip_enabled node_public_ip_prefix_id
      enable_host_encryption host_encryption_enabled fips_enabled ultra_ssd_enabled scale_down_mode linux_os_config
      proximity_placement_group_id capacity_reservation_group_id host_group_id node_network_profile kubelet_config id
      etag e_tag resource_group type_properties_type provisioning_state power_state status node_image_version
      current_orchestrator_version kubelet_disk_type enable_encryption_at_host enable_fips enable_ultra_ssd
      security_profile network_profile creation_data linux_osconfig windows_profile workload_runtime snapshot_id
      gpu_driver custom_ca_trust_enabled message_of_the_day create_before_destroy vnet_subnet pod_subnet
      upgrade_settings_blue_green
  default_node_pool: *aks-pool
  agent_pool_profile: *aks-pool
  azurerm_kubernetes_cluster:
    harmless: >-
      name resource_group_name dns_prefix dns_prefix_private_cluster identity service_principal kubelet_identity tags
      linux_profile windows_profile sku_tier support_plan node_resource_group role_based_access_control
      role_based_access_control_enabled azure_active_directory_role_based_access_control oidc_issuer_enabled
      workload_identity_enabled private_cluster_enabled private_dns_zone_id private_cluster_public_fqdn_enabled
      api_server_access_profile api_server_authorized_ip_ranges automatic_channel_upgrade automatic_upgrade_channel
      node_os_upgrade_channel node_os_channel_upgrade maintenance_window maintenance_window_auto_upgrade
      maintenance_window_node_os local_account_disabled azure_policy_enabled http_application_routing_enabled
      ingress_application_gateway web_app_routing disk_encryption_set_id key_management_service run_command_enabled
      image_cleaner_enabled image_cleaner_interval_hours storage_profile workload_autoscaler_profile http_proxy_config
      cost_analysis_enabled upgrade_override aci_connector_linux public_network_access_enabled
      ai_toolchain_operator_enabled custom_ca_trust_certificates_base64 edge_zone bootstrap_profile
      enable_pod_security_policy

# The options of commands that commands.yaml does not place.
commands:
  eksctl:
    harmless: >-
      version profile p timeout cfn-role-arn cfn-disable-rollback update-auth-configmap kubeconfig auto-kubeconfig
      authenticator-role-arn set-kubeconfig-context write-kubeconfig node-volume-type ssh-access ssh-public-key
      enable-ssm node-ami node-private-networking P node-security-groups instance-prefix instance-name disable-pod-imds
      enable-node-repair install-neuron-plugin install-nvidia-plugin nodegroup-parallelism asg-access
      external-dns-access full-ecr-access appmesh-access appmesh-preview-access alb-ingress-access with-oidc
      support-type install-vpc-controllers dry-run vpc-cidr vpc-private-subnets vpc-public-subnets vpc-from-kops-cluster
      vpc-nat-mode skip-outdated-addons-check verbose v color C dumpLogs d install-*
      auto-apply-pod-identity-associations node-ami-id storage-class cluster-name
  kops:
    harmless: >-
      state yes y admin-access api-loadbalancer-type api-loadbalancer-class api-public-name api-ssl-certificate
      associate-public-ip authorization bastion bastion-image channel control-plane-count control-plane-image
      control-plane-security-groups control-plane-size control-plane-tenancy control-plane-volume-size
      control-plane-volume-type control-plane-zones master-count master-image master-security-groups master-size
      master-tenancy master-volume-size master-zones master-public-name api-server-count api-server-size
      disable-subnet-tags discovery-store dns dns-zone dry-run encrypt-etcd-storage etcd-clusters etcd-storage-type
      gce-service-account image ipv6 network-cidr network-id vpc node-image node-security-groups node-tenancy
      node-volume-type out output o project ssh-access ssh-public-key subnets target topology t utility-subnets config
      container-runtime v cloud-provider azure-* os-* etcd-* kubernetes-feature-gates control-plane-public-name
      name-prefix
  gcloud:
    harmless: >-
      project quiet q async verbosity release-channel network subnetwork create-subnetwork enable-ip-alias
      no-enable-ip-alias cluster-ipv4-cidr services-ipv4-cidr cluster-secondary-range-name services-secondary-range-name
      enable-private-nodes enable-private-endpoint master-ipv4-cidr enable-master-authorized-networks
      no-enable-master-authorized-networks master-authorized-networks scopes service-account disk-type labels tags
      metadata addons logging monitoring enable-stackdriver-kubernetes enable-cloud-logging enable-cloud-monitoring
      enable-autoupgrade no-enable-autoupgrade enable-autorepair no-enable-autorepair max-surge-upgrade
      max-unavailable-upgrade enable-shielded-nodes shielded-secure-boot shielded-integrity-monitoring
      no-enable-basic-auth no-issue-client-certificate enable-legacy-authorization no-enable-intra-node-visibility
      location-policy workload-metadata local-ssd-count min-cpu-platform reservation reservation-affinity gateway-api
      enable-vertical-pod-autoscaling maintenance-window no-enable-autoscaling account format configuration
      enable-image-streaming enable-gvnic enable-fast-socket enable-dataplane-v2* enable-managed-prometheus
      no-enable-managed-prometheus enable-intra-node-visibility enable-basic-auth issue-client-certificate username
      password no-enable-legacy-authorization no-enable-cloud-logging no-enable-cloud-monitoring
      no-enable-stackdriver-kubernetes enable-kubernetes-alpha enable-kubernetes-unstable-apis
      enable-master-global-access enable-dns-access enable-ip-access *enable-google-cloud-access security-posture
      workload-vulnerability-scanning binauthz-* enable-binauthz security-group database-encryption-key
      boot-disk-kms-key cluster-dns* fleet-project enable-fleet enable-cost-allocation enable-secret-manager
      enable-l4-ilb-subsetting enable-multi-networking additional-*-network maintenance-* no-shielded-*
      no-enable-shielded-nodes enable-confidential-nodes stack-type ipv6-access-type placement-* enable-*-upgrade
      enable-pod-security-policy disable-default-snat no-enable-autoprovisioning no-enable-network-policy
      workload-metadata-from-node logging-variant istio-config local-nvme-ssd-block metadata-from-file
      resource-usage-bigquery-dataset enable-network-egress-metering notification-config
      *enable-insecure-kubelet-readonly-port no-user-output-enabled
    refused:
      sandbox: adds a taint and a runtime's overhead
      ephemeral-storage-local-ssd: changes the disk; say disk=SIZE in --node-group
  az:
    harmless: >-
      resource-group g cluster-name subscription generate-ssh-keys ssh-key-value no-ssh-key admin-username u no-wait yes
      y output o query debug verbose tags nodepool-tags tier vm-set-type load-balancer-sku vnet-subnet-id pod-subnet-id
      service-cidr dns-service-ip docker-bridge-address pod-cidr dns-name-prefix p service-principal client-secret
      enable-managed-identity assign-identity attach-acr enable-aad enable-azure-rbac aad-admin-group-object-ids
      enable-oidc-issuer enable-workload-identity enable-private-cluster node-resource-group node-osdisk-type os-sku
      eviction-policy spot-max-price max-surge scale-down-mode outbound-type auto-upgrade-channel windows-admin-username
      windows-admin-password aad-* acns-* aks-custom-headers *allowed-host-ports api-server-authorized-ip-ranges
      apiserver-subnet-id app-routing-* *asg-ids assign-kubelet-identity azure-keyvault-kms-* *workspace-resource-id
      grafana-resource-id *-soak-duration bootstrap-* cluster-service-load-balancer-* crg-id
      custom-ca-trust-certificates disable-local-accounts disable-public-fqdn disable-rbac enable-rbac
      disable-windows-outbound-nat dns-zone-resource-id drain-* edge-zone enable-ahub enable-apiserver-vnet-integration
      enable-app-routing enable-artifact-streaming enable-azure-keyvault-kms enable-cost-analysis
      enable-encryption-at-host enable-fips-image enable-gateway-api enable-image-cleaner enable-imds-restriction
      enable-keda enable-node-public-ip enable-secret-rotation rotation-poll-interval enable-secure-boot
      enable-ultra-ssd enable-vpa enable-vtpm enable-windows-gmsa enable-msi-auth-for-monitoring fqdn-subdomain
      generate-ssh-key gmsa-* host-group-id http-proxy-config image-cleaner-interval-hours ip-families k8s-support-plan
      kms-* kube-proxy-config linux-os-config load-balancer-* max-unavailable message-of-the-day nat-gateway-*
      node-os-upgrade-channel node-osdisk-diskencryptionset-id node-public-ip-* nrg-lockdown-* only-show-errors
      pod-ip-allocation-mode ppg private-dns-zone snapshot-id ssh-access upgrade-strategy appgw-* aci-subnet-name
      uptime-sla skip-subnet-role-assignment pod-cidrs service-cidrs gpu-driver *node-subnet-id
  aws:
    harmless: cluster-name node-role region profile remote-access update-config kubernetes-version release-version output
  kubectl: {harmless: env expose image-pull-policy command i t it stdin tty image port dry-run output o context kubeconfig current-replicas timeout cpu-percent cpu memory}
