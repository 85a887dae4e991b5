package ownership

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Namespace is what is known of one.
type Namespace struct {
	Name   string
	Labels map[string]string
	// Unseen is set if it may have other labels.
	Unseen bool
}

// verdict is ordered so that min is "and", and max is "or".
type verdict int

const (
	no verdict = iota
	perhaps
	yes
)

func verdictOf(holds bool) verdict {
	if holds {
		return yes
	}
	return no
}

// placeRule gives the namespaces that any value of any of its fields matches.
type placeRule struct {
	Names choices `json:"names"`
	// Patterns are regular expressions with commas between them, for the whole name.
	Patterns choices `json:"patterns"`
	// Prefixes are regular expressions for the start of the name.
	Prefixes choices `json:"prefixes"`
	// Selectors are label selectors, as objects or as text.
	Selectors choices `json:"selectors"`
	// OrNone has it match no namespace if the resource gives no value. Otherwise it then matches all.
	OrNone bool `json:"orNone"`
}

// place is a placeRule with a resource's values.
type place struct {
	names     []string
	patterns  []*regexp.Regexp
	selectors []labels.Selector
	// least is the verdict on a namespace that none of those match.
	least verdict
}

// places are the namespaces of a Target that may have many. The zero value has all.
type places struct {
	into   []place
	except place
}

func readPlaces(r *rule, s scope) *places {
	if r.Into == nil {
		return nil
	}
	p := &places{}
	for _, into := range r.Into {
		p.into = append(p.into, into.read(s))
	}
	if r.Except != nil {
		p.except = r.Except.read(s)
	}
	return p
}

func (r placeRule) read(s scope) (p place) {
	for _, name := range r.Names.texts(s) {
		p.addPattern(name, "$")
	}
	for _, list := range r.Patterns.texts(s) {
		for pattern := range strings.SplitSeq(list, ",") {
			p.addPattern(strings.TrimSpace(pattern), "$")
		}
	}
	for _, prefix := range r.Prefixes.texts(s) {
		p.addPattern(prefix, "")
	}
	for _, selector := range r.Selectors.all(s) {
		// An empty annotation selects nothing beside patterns, and everything by itself.
		if selector != "" || len(p.names)+len(p.patterns) == 0 {
			p.addSelector(selector)
		}
	}
	if len(p.names)+len(p.patterns)+len(p.selectors) == 0 && p.least == no && !r.OrNone {
		p.least = yes
	}
	return p
}

func (p *place) addPattern(pattern, end string) {
	if end != "" && len(validation.IsDNS1123Label(pattern)) == 0 {
		p.names = append(p.names, pattern)
		return
	}
	// The tools are written in other languages too, whose expressions can do more.
	if compiled, err := regexp.Compile("^(?:" + pattern + ")" + end); err == nil && !IsUnfilled(pattern) {
		p.patterns = append(p.patterns, compiled)
	} else {
		p.least = perhaps
	}
}

func (p *place) addSelector(value any) {
	if selector, err := parseSelector(value); err == nil {
		p.selectors = append(p.selectors, selector)
	} else {
		p.least = perhaps
	}
}

func parseSelector(value any) (labels.Selector, error) {
	if text, isText := value.(string); isText {
		return labels.Parse(text)
	}
	var selector metav1.LabelSelector
	fields, _ := value.(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector); err != nil {
		return nil, err
	}
	return metav1.LabelSelectorAsSelector(&selector)
}

func (p *places) reach(namespace Namespace) verdict {
	result := yes - p.except.has(namespace)
	for _, into := range p.into {
		result = min(result, into.has(namespace))
	}
	return result
}

func (p place) has(namespace Namespace) verdict {
	matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(namespace.Name) }
	if slices.Contains(p.names, namespace.Name) || slices.ContainsFunc(p.patterns, matches) {
		return yes
	}
	result := p.least
	for _, selector := range p.selectors {
		result = max(result, selects(selector, namespace))
	}
	return result
}

func selects(selector labels.Selector, namespace Namespace) verdict {
	known := labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: namespace.Name})
	requirements, _ := selector.Requirements()
	result := yes
	for _, requirement := range requirements {
		switch value, isKnown := known[requirement.Key()]; {
		case (namespace.Unseen && !isKnown) || IsUnfilled(value):
			result = min(result, perhaps)
		case !requirement.Matches(known):
			return no
		}
	}
	return result
}

// Namespaces returns all that the target can reach. isListed is false if it takes In to tell.
func (t Target) Namespaces() (names []string, isListed bool) {
	if t.places == nil {
		return []string{t.Namespace}, true
	}
	for _, into := range t.places.into {
		if into.least == no && len(into.patterns)+len(into.selectors) == 0 {
			return slices.Compact(slices.Sorted(slices.Values(into.names))), true
		}
	}
	return nil, false
}
