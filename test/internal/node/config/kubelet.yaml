apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
clusterDomain: cluster.local
clusterDNS: ["${NODE_ADDRESS}"]
resolvConf: ""
podLogsDir: ${POD_LOGS}
volumePluginDir: ${DIR}/volume-plugins
containerLogMaxSize: 1Gi
serializeImagePulls: false
registryPullQPS: 0
maxPods: 250

# Nobody else can reach it.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}

# The machine's settings and resources are not the node's to manage.
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {memory.available: "0%"}
failSwapOn: false
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
maxOpenFiles: 1024
oomScoreAdj: ${OOM_SCORE}
protectKernelDefaults: true
