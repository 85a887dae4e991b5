---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: certlatch
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  - persistentvolumeclaims
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumes
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - patch
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingadmissionpolicies
  - validatingadmissionpolicybindings
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  verbs:
  - get
  - list
  - patch
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - statefulsets
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - batch
  resources:
  - cronjobs
  verbs:
  - list
- apiGroups:
  - cert-manager.io
  resources:
  - certificaterequests
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - certlatch.io
  resources:
  - secretsets
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - certlatch.io
  resources:
  - secretsets/status
  verbs:
  - update
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - cert-manager.io
  resources:
  - certificates
  verbs:
  - list
  - watch
- apiGroups:
  - trust.cert-manager.io
  resources:
  - bundles
  verbs:
  - list
  - watch
- apiGroups:
  - external-secrets.io
  resources:
  - externalsecrets
  - clusterexternalsecrets
  verbs:
  - list
  - watch
- apiGroups:
  - secrets-store.csi.x-k8s.io
  resources:
  - secretproviderclasses
  verbs:
  - list
  - watch
- apiGroups:
  - secrets.hashicorp.com
  resources:
  - vaultstaticsecrets
  - vaultdynamicsecrets
  - vaultpkisecrets
  - hcpvaultsecretsapps
  verbs:
  - list
  - watch
- apiGroups:
  - ricoberger.de
  resources:
  - vaultsecrets
  verbs:
  - list
  - watch
- apiGroups:
  - onepassword.com
  resources:
  - onepassworditems
  verbs:
  - list
  - watch
- apiGroups:
  - secrets.infisical.com
  resources:
  - infisicalsecrets
  - infisicaldynamicsecrets
  - infisicalstaticsecrets
  verbs:
  - list
  - watch
- apiGroups:
  - secrets.doppler.com
  resources:
  - dopplersecrets
  verbs:
  - list
  - watch
- apiGroups:
  - k8s.bitwarden.com
  resources:
  - bitwardensecrets
  verbs:
  - list
  - watch
- apiGroups:
  - spv.no
  resources:
  - azurekeyvaultsecrets
  verbs:
  - list
  - watch
- apiGroups:
  - bitnami.com
  resources:
  - sealedsecrets
  verbs:
  - list
  - watch
- apiGroups:
  - isindir.github.com
  resources:
  - sopssecrets
  verbs:
  - list
  - watch
- apiGroups:
  - secretgenerator.mittwald.de
  resources:
  - stringsecrets
  - basicauths
  - sshkeypairs
  verbs:
  - list
  - watch
- apiGroups:
  - secretgen.k14s.io
  resources:
  - passwords
  - certificates
  - rsakeys
  - sshkeys
  verbs:
  - list
  - watch
- apiGroups:
  - secretgen.carvel.dev
  resources:
  - secrettemplates
  - secretimports
  verbs:
  - list
  - watch
- apiGroups:
  - objectbucket.io
  resources:
  - objectbucketclaims
  verbs:
  - list
  - watch
- apiGroups:
  - clustersecret.io
  resources:
  - clustersecrets
  verbs:
  - list
  - watch
- apiGroups:
  - cassandra.datastax.com
  resources:
  - cassandradatacenters
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - postgresql.cnpg.io
  resources:
  - clusters
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - barmancloud.cnpg.io
  resources:
  - objectstores
  verbs:
  - list
  - watch
- apiGroups:
  - postgresql.cnpg.io
  resources:
  - poolers
  verbs:
  - list
  - patch
- apiGroups:
  - postgres-operator.crunchydata.com
  resources:
  - postgresclusters
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - k8ssandra.io
  resources:
  - k8ssandraclusters
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - config.k8ssandra.io
  resources:
  - clientconfigs
  verbs:
  - list
  - watch
- apiGroups:
  - medusa.k8ssandra.io
  resources:
  - medusaconfigurations
  verbs:
  - list
  - watch
- apiGroups:
  - k8s.mariadb.com
  resources:
  - mariadbs
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - k8s.mariadb.com
  resources:
  - pointintimerecoveries
  verbs:
  - list
  - watch
- apiGroups:
  - k8s.mariadb.com
  resources:
  - backups
  verbs:
  - list
  - watch
- apiGroups:
  - k8s.mariadb.com
  resources:
  - restores
  verbs:
  - list
  - watch
- apiGroups:
  - psmdb.percona.com
  resources:
  - perconaservermongodbs
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - psmdb.percona.com
  resources:
  - perconaservermongodbrestores
  verbs:
  - list
  - watch
- apiGroups:
  - pxc.percona.com
  resources:
  - perconaxtradbclusters
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - pxc.percona.com
  resources:
  - perconaxtradbclusterrestores
  verbs:
  - list
  - watch
- apiGroups:
  - rabbitmq.com
  resources:
  - rabbitmqclusters
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - scylla.scylladb.com
  resources:
  - scyllaclusters
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - acid.zalan.do
  resources:
  - postgresqls
  verbs:
  - get
  - list
  - patch
  - watch
