package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// appsInATeam share a folder and a namespace.
const appsInATeam = 20

// shape is a way to lay out a repository.
type shape struct {
	name string
	// addApp writes one application, and finish, unless it is nil, whatever lists them all.
	addApp func(*repository, app)
	finish func(r *repository, teams []team)
}

var shapes = []shape{
	{"flux", addFluxApp, finishFlux},
	{"argocd", addKustomizedApp, finishArgoCD},
	{"root", addKustomizedApp, finishRoot},
	{"overlays", addOverlaidApp, nil},
	{"plain", func(r *repository, a app) { r.addPlainApp(a, a.team) }, nil},
	{"namespace", func(r *repository, a app) { r.addPlainApp(a, "shop") }, nil},
	{"fleet", addFleetApp, nil},
}

type team struct {
	name string
	apps []string
}

// repository counts what check must find in it.
type repository struct {
	top                     string
	files, databases, typos int
}

// generate adds teams until there are so many files.
func generate(top string, s shape, files int) *repository {
	r := &repository{top: top}
	must.Do(os.MkdirAll(filepath.Join(top, ".git"), 0o700))
	var teams []team
	for number := 0; r.files < files; {
		t := team{name: fmt.Sprint("team-", len(teams))}
		for range appsInATeam {
			a := newApp(number, t.name)
			s.addApp(r, a)
			t.apps = append(t.apps, a.name)
			number++
		}
		teams = append(teams, t)
	}
	if s.finish != nil {
		s.finish(r, teams)
	}
	return r
}

func (r *repository) write(name, text string) {
	name = filepath.Join(r.top, name)
	must.Do(os.MkdirAll(filepath.Dir(name), 0o700))
	must.Do(os.WriteFile(name, []byte(text), 0o600))
	r.files++
}

// kustomize writes a kustomization with some fields beside its resources.
func (r *repository) kustomize(folder, fields string, resources ...string) {
	r.write(path.Join(folder, "kustomization.yaml"), "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"+
		fields+"resources:\n- "+strings.Join(resources, "\n- ")+"\n")
}

// addManifests returns the names of the files. They are deployed so many times.
func (r *repository) addManifests(folder string, a app, namespace string, times int) (names []string) {
	for _, m := range a.manifests(namespace) {
		r.write(path.Join(folder, m.name), m.text)
		names = append(names, m.name)
	}
	if a.hasDatabase {
		r.databases += times
	}
	if a.hasTypo {
		r.typos += times
	}
	return names
}

func (r *repository) addPlainApp(a app, namespace string) {
	r.addManifests(a.folder(), a, namespace, 1)
}

// addFleetApp takes each team for a cluster, which has the same applications as the others.
func addFleetApp(r *repository, a app) {
	a.name = fmt.Sprint("app-", a.number%appsInATeam)
	r.addPlainApp(a, "shop")
}

func labelled(a app) string {
	return "labels:\n- pairs: {app.kubernetes.io/part-of: " + a.name + "}\n"
}

func addKustomizedApp(r *repository, a app) {
	r.kustomize(a.folder(), labelled(a), r.addManifests(a.folder(), a, "", 1)...)
}

func addOverlaidApp(r *repository, a app) {
	stages, base := []string{"staging", "production"}, path.Join(a.folder(), "base")
	r.kustomize(base, labelled(a), r.addManifests(base, a, "", len(stages))...)
	for replicas, stage := range stages {
		overlay := path.Join(a.folder(), stage)
		r.write(path.Join(overlay, "replicas.yaml"),
			fmt.Sprintf("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s}\nspec: {replicas: %d}\n", a.name, replicas+1))
		r.kustomize(overlay, "namespace: "+a.team+"-"+stage+"\npatches:\n- path: replicas.yaml\n", "../base")
	}
}

func finishRoot(r *repository, teams []team) {
	var folders []string
	for _, t := range teams {
		folders = append(folders, path.Join("apps", t.name))
		r.kustomize(path.Join("apps", t.name), "namespace: "+t.name+"\n", t.apps...)
	}
	r.kustomize(".", "commonAnnotations: {example.com/cluster: production}\n", folders...)
}

func finishArgoCD(r *repository, _ []team) {
	r.write("argocd/apps.yaml", `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: apps, namespace: argocd}
spec:
  goTemplate: true
  generators:
  - git:
      repoURL: https://git.example.com/fleet.git
      revision: HEAD
      directories: [{path: apps/*/*}]
  template:
    metadata: {name: '{{ .path.basename }}'}
    spec:
      project: default
      source: {repoURL: 'https://git.example.com/fleet.git', path: '{{ .path.path }}'}
      destination: {server: 'https://kubernetes.default.svc', namespace: '{{ index .path.segments 1 }}'}
`)
}

func fluxKustomization(name, folder, fields string) string {
	return `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ` + name + `, namespace: flux-system}
spec:
  interval: 30m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./` + folder + "\n" + fields
}

func addFluxApp(r *repository, a app) {
	folder := path.Join(a.folder(), "app")
	r.kustomize(folder, "", r.addManifests(folder, a, "", 1)...)
	r.write(path.Join(a.folder(), "ks.yaml"), fluxKustomization(a.name, folder, `  targetNamespace: `+a.team+`
  wait: true
  dependsOn: [{name: settings}]
  postBuild:
    substituteFrom: [{kind: ConfigMap, name: settings}]
`))
}

func finishFlux(r *repository, teams []team) {
	for _, t := range teams {
		var deployers []string
		for _, name := range t.apps {
			deployers = append(deployers, path.Join(name, "ks.yaml"))
		}
		r.kustomize(path.Join("apps", t.name), "", deployers...)
	}
	r.write("settings/settings.yaml",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: flux-system}\ndata: {DOMAIN: example.com}\n")
	r.write("clusters/production/flux-system.yaml", fluxKustomization("flux-system", "clusters/production", ""))
	r.write("clusters/production/settings.yaml", fluxKustomization("settings", "settings", ""))
	r.write("clusters/production/apps.yaml", fluxKustomization("apps", "apps", ""))
}
