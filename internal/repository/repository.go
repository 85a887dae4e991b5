// Package repository reads files and folders as the GitOps tools would. It renders kustomizations in
// process, follows Flux Kustomizations and Argo CD Applications to their local paths, and says what it
// could not examine. It never uses the network or starts a program.
package repository

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/internal/manifest"
)

// Source says what to read.
type Source struct {
	// Paths are files, folders, or - for Stdin.
	Paths []string
	Stdin io.Reader
	// Exclude has patterns for what is never read. One without a slash matches a name at any depth.
	Exclude []string
	// Namespace is that of objects which get none from anywhere else.
	Namespace string
	// Listed, unless it is nil, is told how many files the folders have before those are read.
	Listed func(files int)
}

// Interest is what the caller wants of the files.
type Interest struct {
	// Reads chooses the kinds. It must be safe for concurrent use.
	Reads func(schema.GroupKind) bool
	// Weigh says what follows if two targets have the object.
	Weigh func(*manifest.Object) Weight
	// Concerns reports whether text that cannot be read seems to have an object of the weight Subject.
	Concerns func(text []byte) bool
}

// Weight tells whether two targets that have an object are for different clusters.
type Weight int

const (
	// Incidental objects tell nothing.
	Incidental Weight = iota
	// Supporting objects tell so if they differ.
	Supporting
	// Subject objects always tell so.
	Subject
)

// Origin says how a target was found. The lower it is, the surer it is that the target is applied.
type Origin int

const (
	// Named is for the files that the user named, and standard input.
	Named Origin = iota
	// Deployed is for what a Flux Kustomization or an Argo CD Application applies.
	Deployed
	// Rendered is for a kustomization that nothing among the files refers to.
	Rendered
	// Given is for the files of a folder that the user named, and that nothing refers to.
	Given
	// Loose is the same for a folder below.
	Loose
	// Unlisted is for the files that the kustomization beside them leaves out.
	Unlisted
)

// Target is some manifests that are applied together.
type Target struct {
	// Name is that of the deployer, or else of the folder.
	Name   string
	Origin Origin
	// Deployer is nil unless the Origin is Deployed.
	Deployer *manifest.Object
	// Objects have a namespace each, whatever their kind.
	Objects []*manifest.Object
	Gaps    []Gap

	// files are all that the target is made from.
	files []string
	// isOrphan is set if the first deployer that leads to it has been left out of a kustomization.
	isOrphan bool
	// destination is "" for the cluster in which the first deployer runs.
	destination string
}

// Repository is what has been read.
type Repository struct {
	Targets  []*Target
	Clusters []*Cluster
	// Unreadable has the faults in files that concern a database, and that the user did not name.
	Unreadable []*manifest.Error

	files *files
}

// Read returns an error if a named file cannot be read, or the input is empty or beyond a limit.
func Read(source Source, interest Interest) (*Repository, error) {
	files, err := newFiles(source, interest)
	if err != nil {
		return nil, err
	}
	r := &reader{Source: source, Interest: interest, files: files, layers: map[string]*layer{}}
	found, err := files.find(source)
	if err != nil {
		return nil, err
	}
	lineages := r.lineages(found)
	if err := files.beyondLimit(); err != nil {
		return nil, err
	}
	repository := &Repository{Targets: slices.Concat(lineages...), files: files}
	repository.Unreadable = files.unreadable(repository.Targets)
	isEmpty := !files.hasObject && len(r.layers) == 0 && len(repository.Unreadable) == 0 &&
		!slices.ContainsFunc(repository.Targets, func(t *Target) bool { return len(t.Gaps) > 0 })
	if isEmpty {
		if fault := files.firstFault(); fault != nil {
			return nil, fmt.Errorf("found no Kubernetes object in %s; %w", strings.Join(source.Paths, ", "), fault)
		}
		// A renderer that fails leaves an empty pipe, which must not pass for clean.
		const fix = "give files, or folders with .yaml, .yml or .json files"
		return nil, fmt.Errorf("found no Kubernetes object in %s; %s", strings.Join(source.Paths, ", "), fix)
	}
	dropPipedCharts(repository.Targets)
	repository.Clusters, err = clustersOf(lineages, interest.Weigh)
	return repository, err
}

// reader is the state of one call of Read.
type reader struct {
	Source
	Interest
	files *files
	// layers are by folder. One that is being loaded is nil.
	layers map[string]*layer
	// repositories has those that the deployers among the files name, and whether any of their paths is here.
	repositories map[string]bool
}

// finish gives a target's objects their namespace, and adds what they leave unexamined.
func (r *reader) finish(t *Target, namespace string) *Target {
	objects := make([]*manifest.Object, len(t.Objects))
	for i, object := range t.Objects {
		objects[i] = inNamespace(object, namespace, r.Namespace)
	}
	t.Objects = objects
	t.Gaps = placeGaps(t.Gaps, objects, namespace)
	for _, object := range objects {
		if object.GroupKind() == helmReleaseKind {
			t.Gaps = append(t.Gaps, helmReleaseGap(object))
		}
	}
	r.files.count(len(objects) + 1)
	return t
}
