apiVersion: batch/v1
kind: CronJob
metadata:
  name: certlatch-backup
spec:
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      # A pod that cannot start must not keep the next job from running.
      activeDeadlineSeconds: 1800
      backoffLimit: 2
      template:
        spec:
          serviceAccountName: certlatch-backup
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            # Makes a new volume writable. Remove it on OpenShift, which assigns its own.
            fsGroup: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
          - name: export
            # No image is published. This name resolves nowhere; point it at your own build.
            image: registry.invalid/certlatch:unset
            args:
            - export
            - --all-namespaces
            - --recipients-file=/etc/certlatch/recipients.txt
            - --directory=/var/lib/certlatch
            - --keep=30
            volumeMounts:
            - {name: recipients, mountPath: /etc/certlatch, readOnly: true}
            - {name: exports, mountPath: /var/lib/certlatch}
            resources:
              requests: {cpu: 20m, memory: 64Mi}
              limits: {memory: 512Mi}
            terminationMessagePolicy: FallbackToLogsOnError
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop: [ALL]
          volumes:
          - name: recipients
            configMap: {name: certlatch-backup}
          - name: exports
            persistentVolumeClaim: {claimName: certlatch-backup}
