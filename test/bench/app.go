package main

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// typo ends the name of a Secret that should end in -owner.
const typo = "-onwer"

// app is one application of a generated repository.
type app struct {
	number               int
	name, team           string
	hasDatabase, hasTypo bool
}

func newApp(number int, team string) app {
	return app{
		number: number, name: fmt.Sprint("app-", number), team: team,
		hasDatabase: number%4 == 0, hasTypo: number%100 == 0,
	}
}

func (a app) folder() string { return path.Join("apps", a.team, a.name) }

type appFile struct{ name, text string }

// manifests name no namespace if that is "".
func (a app) manifests(namespace string) (files []appFile) {
	if namespace != "" {
		namespace = "\n  namespace: " + namespace
	}
	var login string
	templates := appFiles
	if a.hasDatabase {
		templates = slices.Concat(appFiles, databaseFiles)
		secret := a.name + "-owner"
		if a.hasTypo {
			secret = a.name + typo
		}
		login = "\n        - name: DATABASE_PASSWORD\n          valueFrom:\n            secretKeyRef: {name: " + secret + ", key: password}"
	}
	fill := strings.NewReplacer("<app>", a.name, "<namespace>", namespace, "<login>", login)
	for _, template := range templates {
		files = append(files, appFile{template.name, fill.Replace(template.text)})
	}
	return files
}

var appFiles = []appFile{
	{"deployment.yaml", `apiVersion: apps/v1
kind: Deployment
metadata:
  name: <app><namespace>
spec:
  selector:
    matchLabels: {app: <app>}
  template:
    metadata:
      labels: {app: <app>}
    spec:
      serviceAccountName: <app>
      securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
      containers:
      - name: app
        image: registry.example.com/<app>:1.4.2
        ports:
        - {name: http, containerPort: 8080}
        envFrom:
        - configMapRef: {name: <app>}
        env:
        - name: API_TOKEN
          valueFrom:
            secretKeyRef: {name: <app>-api, key: token}<login>
        readinessProbe:
          httpGet: {path: /ready, port: http}
        resources:
          requests: {cpu: 100m, memory: 128Mi}
          limits: {memory: 512Mi}
`},
	{"service.yaml", `apiVersion: v1
kind: Service
metadata:
  name: <app><namespace>
spec:
  selector: {app: <app>}
  ports:
  - {name: http, port: 80, targetPort: http}
`},
	{"route.yaml", `apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: <app><namespace>
spec:
  parentRefs:
  - {name: public, namespace: network}
  hostnames: [<app>.example.com]
  rules:
  - backendRefs:
    - {name: <app>, port: 80}
`},
	{"account.yaml", `apiVersion: v1
kind: ServiceAccount
metadata:
  name: <app><namespace>
`},
	{"settings.yaml", `apiVersion: v1
kind: ConfigMap
metadata:
  name: <app><namespace>
data:
  LOG_LEVEL: info
  PUBLIC_URL: https://<app>.example.com
`},
	{"token.yaml", `apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: <app>-api<namespace>
spec:
  secretStoreRef: {kind: ClusterSecretStore, name: vault}
  data:
  - secretKey: token
    remoteRef: {key: <app>, property: token}
`},
}

var databaseFiles = []appFile{
	{"database.yaml", `apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: <app><namespace>
spec:
  instances: 3
  storage: {size: 20Gi}
  bootstrap:
    initdb:
      database: app
      owner: app
      secret: {name: <app>-owner}
`},
	{"secretset.yaml", `apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata:
  name: <app><namespace>
spec:
  database: {kind: Cluster, name: <app>}
  unlisted: Generate
  secrets:
  - {name: <app>-owner, role: app}
`},
	{"owner.yaml", `apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: <app>-owner<namespace>
spec:
  secretStoreRef: {kind: ClusterSecretStore, name: vault}
  target:
    template: {type: kubernetes.io/basic-auth}
  data:
  - secretKey: username
    remoteRef: {key: <app>, property: username}
  - secretKey: password
    remoteRef: {key: <app>, property: password}
`},
}
