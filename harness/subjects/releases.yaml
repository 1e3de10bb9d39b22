# What each release of upstream has. A build that lacks a part of its own release fails the cases that need it, and
# any other build that lacks it skips them. The flags are those that each release's tag declares.
version: 1

# For `@pytest.mark.needs`: behaviour that no flag announces.
features:
  dra:
    title: Dynamic resource allocation is not simulated by default
    component: autoscaler
    releases: ">=1.35"
  dra-mismatch-metric:
    title: There is no metric of nodes whose devices depart from their template
    component: autoscaler
    releases: ">=1.36"
  gaudi-and-amd:
    title: The accelerators of AMD and Habana are not known
    component: autoscaler
    releases: ">=1.34.3"
  intel-xe:
    title: Intel's Xe GPUs are not known
    component: autoscaler
    releases: ">=1.35"
  request-lifecycle:
    title: Provisioning requests have no noRetry, and are never deleted
    component: autoscaler
    releases: ">=1.32"
  proactive-running-sample:
    title: Proactive scale-up copies only unschedulable pods
    component: autoscaler
    releases: ">=1.33"
  beta-buffers:
    title: Capacity buffers have no v1beta1, events or ResourceQuotas
    component: autoscaler
    releases: ">=1.35"
  buffer-upkeep:
    title: Capacity buffers do not follow their workload at once, and have no metric
    component: autoscaler
    releases: ">=1.36"
  on-completion:
    title: There is no safe-to-evict=on-completion
    component: autoscaler
    releases: ">=1.36"
  zero-or-max:
    title: externalgrpc cannot carry the zero-or-max option
    component: autoscaler
    releases: ">=1.33"
  pod-resizes:
    title: A pod in mid-resize is not simulated by default
    component: autoscaler
    releases: ">=1.33"
  new-wire-fields:
    title: externalgrpc has only its old wire fields
    component: autoscaler
    releases: ">=1.34.2"
  infrastructure-by-group:
    title: A v1beta2 reference to an infrastructure template is not followed
    component: autoscaler
    releases: ">=1.30.6,!=1.31.0,!=1.31.1,!=1.31.2,!=1.31.3,!=1.32.0,!=1.32.1,!=1.32.2,!=1.33.0"
  machine-labels:
    title: The labels of a Machine template are not read
    component: autoscaler
    releases: ">=1.34.2"
  machine-architecture:
    title: The architecture in an infrastructure template is not read
    component: autoscaler
    releases: ">=1.35"
  machine-taints:
    title: The taints of a Machine template are not read
    component: autoscaler
    releases: ">=1.36"
  machine-rollouts:
    title: Scale-down does not wait for a MachineDeployment's rollout
    component: autoscaler
    releases: ">=1.35"
  expander-rejections:
    title: An empty answer of the gRPC expander is taken to allow every option
    component: autoscaler
    releases: ">=1.32"
  rejection-event:
    title: A pod gets no event when the expander rejects every option
    component: autoscaler
    releases: ">=1.36"
  node-limit-events:
    title: There are no events for a cluster at its node limit
    component: autoscaler
    releases: ">=1.33"
  last-successful-loop:
    title: There is no metric of the last successful loop
    component: autoscaler
    releases: ">=1.35"
  failed-node-creations:
    title: There is no metric of failed node creations
    component: autoscaler
    releases: ">=1.36"
  start-up-health:
    title: The health check gives the first loop no time of its own
    component: autoscaler
    releases: ">=1.36"
  scale-down-enabled-warning:
    title: --scale-down-enabled is not deprecated
    component: autoscaler
    releases: ">=1.35"
  reverted-orders:
    title: An order that times out is not taken back at once
    component: autoscaler
    releases: ">=1.36"
  node-critical-daemons:
    title: A missing node-critical daemon is not expected on a new node
    component: autoscaler
    releases: ">=1.33"
  template-node-label:
    title: Templates have no label of their own
    component: autoscaler
    releases: ">=1.33.5,!=1.34.0,!=1.34.1,!=1.34.2,!=1.34.3,!=1.35.0"
  aws-g7e:
    title: The built-in list of EC2 types has no g7e
    component: autoscaler
    releases: ">=1.35"
  azure-aks-labels:
    title: The labels of AKS are not predicted
    component: autoscaler
    releases: ">=1.30.3,!=1.31.0"
  azure-etag:
    title: There is no enableVMSSEtag
    component: autoscaler
    releases: ">=1.35.1"
  azure-fast-delete-switch:
    title: There is no enableFastDeleteOnFailedProvisioning
    component: autoscaler
    releases: ">=1.30.4,!=1.31.0,!=1.31.1"
  azure-hosted-pools:
    title: There is no hostedSubscriptionID
    component: autoscaler
    releases: ">=1.31.5,!=1.32.0,!=1.32.1,!=1.32.2,!=1.32.3,!=1.33.0,!=1.33.1,!=1.34.0"
  azure-prediction-switch:
    title: There is no enableLabelPredictionsOnTemplate
    component: autoscaler
    releases: ">=1.30.5,!=1.31.0,!=1.31.1,!=1.31.2,!=1.32.0,!=1.32.1,!=1.33.0"
  azure-sku-api:
    title: The catalogue of SKUs can be read only from Azure's own host
    component: autoscaler
    releases: "<1.35"
  azure-strict-cache:
    title: There is no strictCacheUpdates
    component: autoscaler
    releases: ">=1.30.4,!=1.31.0,!=1.31.1"
  azure-user-agent-suffix:
    title: The user agent takes no suffix
    component: autoscaler
    releases: ">=1.30.3"
  authority-reload:
    title: A replaced certificate authority is not registered
    component: vpa-admission
    releases: ">=1.4"
  controlled-resources-checked:
    title: Any name is accepted in controlledResources
    component: vpa-admission
    releases: ">=1.8"
  counters-from-zero:
    title: A counter is absent until it has counted something
    component: vpa-updater
    releases: ">=1.8"
  failed-resize-counter:
    title: Failed resizes are not counted
    component: vpa-updater
    releases: ">=1.4.2"
  failed-eviction-counter:
    title: Failed evictions are not counted
    component: vpa-updater
    releases: ">=1.5"
  per-vpa-oom-threshold:
    title: There is no evictAfterOOMSeconds
    component: vpa-updater
    releases: ">=1.7"
  per-vpa-windows:
    title: A VPA cannot set its own memory windows
    component: vpa-recommender
    releases: ">=1.7"
  resize-event:
    title: There is no event for a resize in place
    component: vpa-updater
    releases: ">=1.6"

# Under `flags` and `gates`, a range of releases has the names that follow it. Nothing is known outside `known`.
components:
  autoscaler:
    known: ">=1.18,<1.38"
    flags:
      ">=1.18":
        address alsologtostderr aws-use-static-instance-list balance-similar-node-groups cloud-config cloud-provider
        cluster-name cores-total estimator expander expendable-pods-priority-cutoff feature-gates gpu-total
        ignore-daemonsets-utilization ignore-mirror-pods-utilization ignore-taint kubeconfig kubernetes leader-elect
        leader-elect-lease-duration leader-elect-renew-deadline leader-elect-resource-lock leader-elect-resource-name
        leader-elect-resource-namespace leader-elect-retry-period log-file logtostderr max-bulk-soft-taint-count
        max-bulk-soft-taint-time max-failing-time max-graceful-termination-sec max-inactivity max-node-provision-time
        max-nodes-total max-total-unready-percentage memory-total namespace new-pod-scale-up-delay
        node-deletion-delay-timeout node-group-auto-discovery nodes ok-total-unready-count profiling regional
        scale-down-candidates-pool-min-count scale-down-candidates-pool-ratio scale-down-delay-after-add
        scale-down-delay-after-delete scale-down-delay-after-failure scale-down-enabled
        scale-down-gpu-utilization-threshold scale-down-non-empty-candidates-count scale-down-unneeded-time
        scale-down-unready-time scale-down-utilization-threshold scale-up-from-zero scan-interval stderrthreshold
        unremovable-node-recheck-timeout v vmodule write-status-configmap
      ">=1.18,<1.33": max-autoprovisioned-node-group-count max-empty-bulk-delete node-autoprovisioning-enabled
      ">=1.18.3,<1.19": clusterapi-cloud-config-authoritative
      ">=1.19": balancing-ignore-label
      ">=1.19.1": clusterapi-cloud-config-authoritative
      ">=1.19.2,<1.20": cordon-node-before-terminating
      ">=1.20.1": cordon-node-before-terminating
      ">=1.21": daemonset-eviction-for-empty-nodes gce-concurrent-refreshes status-config-map-name user-agent
      ">=1.21.3": daemonset-eviction-for-occupied-nodes emit-per-nodegroup-metrics
      ">=1.24": debugging-snapshot-enabled grpc-expander-cert grpc-expander-url node-info-cache-expire-time
      ">=1.24.1": max-nodegroup-binpacking-duration max-nodes-per-scaleup
      ">=1.25":
        balancing-label initial-node-group-backoff-duration max-drain-parallelism max-node-group-backoff-duration
        max-pod-eviction-time max-scale-down-parallelism node-group-backoff-reset-timeout record-duplicated-events
      ">=1.25,<1.33": gce-expander-ephemeral-storage-support
      ">=1.26":
        enforce-node-group-min-size min-replica-count node-delete-delay-after-taint node-deletion-batcher-interval
        scale-down-simulation-timeout skip-nodes-with-local-storage skip-nodes-with-system-pods
      ">=1.26,<1.32": parallel-drain
      ">=1.27":
        force-ds gce-mig-instances-min-refresh-wait-time kube-client-burst kube-client-qps
        max-allocatable-difference-ratio max-free-difference-ratio memory-difference-ratio scale-down-unready-enabled
        skip-nodes-with-custom-controller-pods
      ">=1.28": parallel-scale-up scheduler-config-file
      ">=1.29":
        bypassed-scheduler-names drain-priority-config dynamic-node-delete-delay-after-taint-enabled
        kube-api-content-type logging-format startup-taint status-taint
      ">=1.29.2": scale-down-delay-type-local
      ">=1.30": frequent-loops-enabled
      ">=1.30.1": enable-provisioning-requests
      ">=1.31":
        async-node-groups bulk-mig-instances-listing-enabled enable-proactive-scaleup max-binpacking-time
        pod-injection-limit
      ">=1.31.5,<1.32": force-delete-failed-nodes
      ">=1.32":
        check-capacity-batch-processing check-capacity-provisioning-request-batch-timebox
        check-capacity-provisioning-request-max-batch-size enable-dynamic-resource-allocation
        force-delete-unregistered-nodes provisioning-request-initial-backoff-time
        provisioning-request-max-backoff-cache-size provisioning-request-max-backoff-time
      ">=1.32,<1.32.1": lease-resource-name
      ">=1.32.3,<1.33": force-delete-failed-nodes
      ">=1.33": blocking-system-pod-distruption-timeout check-capacity-processor-instance cluster-snapshot-parallelism
      ">=1.33.1": force-delete-failed-nodes
      ">=1.34": capacity-buffer-controller-enabled capacity-buffer-pod-injection-enabled node-deletion-candidate-ttl
      ">=1.35":
        allowed-scheduler-names enable-csi-node-aware-scheduling max-node-skip-eval-time-tracker-enabled
        max-node-startup-time node-removal-latency-tracking-enabled predicate-parallelism scale-from-unschedulable
      ">=1.36":
        capacity-buffer-pod-dry-run-enabled capacity-quotas-enabled fastpath-binpacking-enabled max-startup-time
        salvo-scale-up salvo-scale-up-budget scaleup-simulation-for-skipped-node-groups-enabled startup-taint-prefix
      ">=1.37": enable-graceful-degradation pending-pods-batching-timeout scheduler-verbosity
  vpa-recommender:
    known: ">=1.0,<1.8"
    flags:
      ">=1.0":
        address alsologtostderr checkpoints-gc-interval checkpoints-timeout container-name-label
        container-namespace-label container-pod-name-label cpu-histogram-decay-half-life
        cpu-integer-post-processor-enabled external-metrics-cpu-metric external-metrics-memory-metric history-length
        history-resolution kube-api-burst kube-api-qps kubeconfig logtostderr memory-aggregation-interval
        memory-aggregation-interval-count memory-histogram-decay-half-life memory-saver metric-for-pod-labels
        min-checkpoints oom-bump-up-ratio oom-min-bump-up-bytes password pod-label-prefix pod-name-label
        pod-namespace-label pod-recommendation-min-cpu-millicores pod-recommendation-min-memory-mb prometheus-address
        prometheus-cadvisor-job-name prometheus-query-timeout recommendation-margin-fraction recommender-interval
        recommender-name stderrthreshold storage target-cpu-percentile use-external-metrics username v vmodule
        vpa-object-namespace
      ">=1.2":
        ignored-vpa-object-namespaces leader-elect leader-elect-lease-duration leader-elect-renew-deadline
        leader-elect-resource-lock leader-elect-resource-name leader-elect-resource-namespace leader-elect-retry-period
        recommendation-lower-bound-cpu-percentile recommendation-lower-bound-memory-percentile
        recommendation-upper-bound-cpu-percentile recommendation-upper-bound-memory-percentile target-memory-percentile
      ">=1.3": humanize-memory profiling
      ">=1.4":
        confidence-interval-cpu confidence-interval-memory container-recommendation-max-allowed-cpu
        container-recommendation-max-allowed-memory feature-gates round-cpu-millicores
      ">=1.5":
        prometheus-bearer-token prometheus-bearer-token-file prometheus-insecure round-memory-bytes update-worker-count
      ">=1.7": history-cpu-metric history-memory-metric
    gates:
      ">=1.4,<1.6": InPlaceOrRecreate
      ">=1.6": PerVPAConfig
      ">=1.7": CPUStartupBoost InPlace
  vpa-updater:
    known: ">=1.0,<1.8"
    flags:
      ">=1.0":
        address alsologtostderr evict-after-oom-threshold eviction-rate-burst eviction-rate-limit eviction-tolerance
        in-recommendation-bounds-eviction-lifetime-threshold kube-api-burst kube-api-qps kubeconfig logtostderr
        min-replicas pod-update-threshold stderrthreshold updater-interval use-admission-controller-status v vmodule
        vpa-object-namespace
      ">=1.2":
        ignored-vpa-object-namespaces leader-elect leader-elect-lease-duration leader-elect-renew-deadline
        leader-elect-resource-lock leader-elect-resource-name leader-elect-resource-namespace leader-elect-retry-period
      ">=1.3": profiling
      ">=1.4": feature-gates
      ">=1.6": in-place-skip-disruption-budget
    gates:
      ">=1.4,<1.6": InPlaceOrRecreate
      ">=1.6": PerVPAConfig
      ">=1.7": CPUStartupBoost InPlace
  vpa-admission:
    known: ">=1.0,<1.8"
    flags:
      ">=1.0":
        address alsologtostderr client-ca-file kube-api-burst kube-api-qps kubeconfig logtostderr port register-by-url
        register-webhook stderrthreshold tls-cert-file tls-private-key v vmodule vpa-object-namespace webhook-address
        webhook-port webhook-service webhook-timeout-seconds
      ">=1.2": ignored-vpa-object-namespaces min-tls-version reload-cert tls-ciphers
      ">=1.3": profiling webhook-failure-policy-fail webhook-labels
      ">=1.4": feature-gates
      ">=1.7": max-allowed-cpu-boost
    gates:
      ">=1.4,<1.6": InPlaceOrRecreate
      ">=1.6": PerVPAConfig
      ">=1.7": CPUStartupBoost InPlace
