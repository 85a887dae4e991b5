apiVersion: v1
kind: Namespace
metadata:
  name: certlatch-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: certlatch
  namespace: certlatch-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: certlatch
  namespace: certlatch-system
  labels:
    app.kubernetes.io/name: certlatch
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: certlatch
  template:
    metadata:
      labels:
        app.kubernetes.io/name: certlatch
    spec:
      serviceAccountName: certlatch
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: certlatch
      # No runAsUser or fsGroup, so that OpenShift can assign its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: certlatch
        # No image is published. This name resolves nowhere; point it at your own build.
        image: registry.invalid/certlatch:unset
        args:
        - controller
        - --leader-elect
        - --leader-election-namespace=$(POD_NAMESPACE)
        - --metrics-bind-address=:8443
        # The step-ca and Vault servers that sets may use, with commas between them.
        - --allowed-issuer-urls=
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {fieldPath: metadata.namespace}
        ports:
        - {name: metrics, containerPort: 8443}
        - {name: probes, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: probes}
        readinessProbe:
          httpGet: {path: /readyz, port: probes}
        resources:
          requests: {cpu: 20m, memory: 128Mi}
          limits: {memory: 512Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: certlatch-metrics
  namespace: certlatch-system
  labels:
    app.kubernetes.io/name: certlatch
spec:
  selector:
    app.kubernetes.io/name: certlatch
  ports:
  - {name: metrics, port: 8443, targetPort: metrics}
