package repository

import (
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/manifest"
)

// maxSubstituted limits the bytes that variables may add to an object.
const maxSubstituted = 4 << 20

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

var (
	fluxVariable = regexp.MustCompile(`\$\{\w+`)
	kustomizeVar = regexp.MustCompile(`\$\(\w+\)`)
	withDefault  = regexp.MustCompile(`\$\{(\w+):?[-=]`)
	// pluginValue matches what the plugins for Argo CD fill in from a secret store or the environment.
	pluginValue = regexp.MustCompile(`<[\w-]+(:[^<>\n]+)?( *\|[^<>\n]+)?>|\$\{?ARGOCD_ENV_|ref\+\w+://|\$\{\w+`)
	// storeValue matches the one form of those that can mean nothing else.
	storeValue = regexp.MustCompile(`<(path|secret):[^<>\n]+>`)
)

// variablesOf returns those whose values the files show. A Secret's are left out even then, since
// they would end up in messages.
func variablesOf(deployer *manifest.Object, spec fluxSpec, configMaps map[objectID]*manifest.Object) map[string]string {
	var variables map[string]string
	for _, id := range configMapsOf(deployer, spec) {
		if configMap := configMaps[id]; configMap != nil && configMap.Object["sops"] == nil {
			data, _, _ := unstructured.NestedStringMap(configMap.Object, "data")
			variables = merged(variables, data)
		}
	}
	if spec.PostBuild != nil {
		variables = merged(variables, spec.PostBuild.Substitute)
	}
	return variables
}

// substitute fills in variables as Flux does. One that is not known gets its default or stays as it
// is written, and leaves the object Unfilled.
func substitute(object *manifest.Object, variables map[string]string) *manifest.Object {
	if !Has(object, fluxVariable) ||
		object.GetLabels()[substituteKey] == "disabled" || object.GetAnnotations()[substituteKey] == "disabled" {
		return object
	}
	text, _ := yaml.Marshal(object.Object) // It came from JSON.
	defaulted := map[string]bool{}
	for _, match := range withDefault.FindAllSubmatch(text, -1) {
		// The default of a password is seldom what the cluster gets.
		defaulted[string(match[1])] = object.GroupKind() != secretKind
	}
	added := 0
	filled, err := envsubst.Eval(string(text), func(name string) (string, bool) {
		value, isKnown := variables[name]
		switch added += len(value); {
		case isKnown && added <= maxSubstituted:
			return strings.ReplaceAll(value, "\n", ""), true
		case defaulted[name]:
			return "", true
		}
		return "${" + name + "}", true
	})
	contents, unreadable := manifest.File{Text: []byte(filled)}.Objects(anyKind)
	if err == nil && unreadable == nil && len(contents.Objects) == 1 {
		object = object.Rendered(contents.Objects[0].Object)
	}
	return leftTo(object, fluxVariable)
}

// leftTo marks an object that has placeholders of some tool.
func leftTo(object *manifest.Object, placeholder *regexp.Regexp) *manifest.Object {
	if !Has(object, placeholder) && !hasEncoded(object, placeholder) {
		return object
	}
	marked := *object
	marked.Unfilled = true
	return &marked
}

// Has reports whether any of an object's values has a placeholder.
func Has(object *manifest.Object, placeholder *regexp.Regexp) bool {
	for text := range TextsIn(object.Object) {
		if strings.ContainsAny(text, "$<+{") && placeholder.MatchString(text) {
			return true
		}
	}
	return false
}

// hasEncoded looks into a Secret's base64, as the plugins do and Flux does not.
func hasEncoded(object *manifest.Object, placeholder *regexp.Regexp) bool {
	if object.GroupKind() != secretKind || placeholder != storeValue && placeholder != pluginValue {
		return false
	}
	for text := range TextsIn(object.Object["data"]) {
		if value, err := base64.StdEncoding.DecodeString(text); err == nil && storeValue.Match(value) {
			return true
		}
	}
	return false
}
