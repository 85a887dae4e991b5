package format

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

// The roles that any profile may use, without making them its own.
const (
	RolePassword Role = "password"
	RoleOpaque   Role = "opaque"
)

// otherGenericRoles bring checks of their own, which a profile's description would contradict.
var otherGenericRoles = []Role{"tls", "keystore", "pullSecret", "ca"}

// complaints collects the faults that lie between fields.
type complaints struct {
	source Source
	errs   []error
}

func (c *complaints) addIf(broken bool, field, format string, args ...any) {
	if broken {
		c.errs = append(c.errs, c.source.Errorf(field, format, args...))
	}
}

func (p *Profile) crossCheck() []error {
	c := &complaints{source: p.Source}
	// The gate's own policies have these names and endings.
	c.addIf(slices.Contains([]string{"operators", "secrets", "owned", "sharing"}, p.Name) ||
		strings.HasPrefix(p.Name, "own-patches") || strings.HasPrefix(p.Name, "owned-") || p.Name == "covered" ||
		strings.HasSuffix(p.Name, "-references") || strings.HasSuffix(p.Name, "-covered"),
		"metadata.name", "the gate uses that name itself; choose another")
	var probe map[string]any
	c.addIf(yaml.Unmarshal([]byte(p.Database.Probe), &probe) != nil, "database.probe",
		"it is not YAML for a spec; write it as a string, such as '{instances: 1}'")
	isWorkload := p.Strategy == "statefulset"
	c.addIf(isWorkload != (p.Operator == nil), "operator",
		"a profile has either an operator or the strategy statefulset; give exactly one")
	c.addIf(isWorkload != (p.Database.Group == "apps" && p.Database.Kind == "StatefulSet"), "strategy",
		"the strategy statefulset is for that kind, and no other")
	c.addIf(!isWorkload && !strings.Contains(string(p.Database.Group), "."), "database.group",
		"it is not the group of a custom resource; give that of the operator's CRD")
	if p.Operator != nil {
		p.Operator.crossCheck(c)
		c.addIf(p.Operator.Wake != nil && p.Rollout.Restart != nil, "operator.wake",
			"certlatch may write one part of a spec, and rollout.restart names another; leave one out")
	}
	for i, secret := range p.Secrets {
		secret.crossCheck(c, fmt.Sprintf("secrets[%d]", i))
	}
	checkLabelKeys(c, "pods.labels", p.Pods.Labels)
	checkLabelKeys(c, "pods.labelChoices", p.Pods.LabelChoices)
	checkLabelKeys(c, "volumes.labels", p.Volumes.Labels)
	p.checkRollout(c)
	return c.errs
}

func (o *Operator) crossCheck(c *complaints) {
	if local := o.LocalSecrets; local != nil {
		_, matchingErr := regexp.Compile(local.Matching)
		_, exceptErr := regexp.Compile(local.Except)
		err := cmp.Or(matchingErr, exceptErr)
		c.addIf(err != nil, "operator.localSecrets", "%v; correct it", err)
	}
	c.addIf(o.Wake != nil && o.Wake.Parent[0] != "spec", "operator.wake.parent",
		"it is outside the spec; begin it with spec")
	c.addIf(!slices.ContainsFunc(o.Children, func(child Child) bool { return child.Resource != "secrets" }),
		"operator.children", "only secrets are listed, which holds no workload; add the kind that runs the pods")
	c.addIf(len(o.Prefixes) > 0 && o.FieldManager == "", "operator.prefixes",
		"objects with no owner and no label can be told only by their field manager; give operator.fieldManager")
	c.addIf(o.Neighbours != nil && (o.FieldManager == "" || len(o.Prefixes) > 0), "operator.neighbours",
		"it goes by the field manager and not by prefixes; give operator.fieldManager, and no operator.prefixes")
	c.addIf(slices.Contains([]LabelValue{"manager", "certlatch"}, o.FieldManager), "operator.fieldManager",
		"other programs have the same; leave it out")
	c.addIf(slices.Contains(o.ServiceAccounts, "default") || slices.Contains(o.ServiceAccounts, "certlatch"),
		"operator.serviceAccounts",
		"the gate would take other programs for the operator; give it an account of its own")
}

func (s Secret) crossCheck(c *complaints, field string) {
	c.addIf(s.Field == "" && s.Name == "", field, "nothing names the Secret; give field, name or both")
	c.addIf(slices.Contains(otherGenericRoles, s.Role), field+".role",
		"every SecretSet has the role %s; name this one after the database's field", s.Role)
	c.addIf(len(s.Keys) == 0 && s.Certificate == nil && s.Trust == nil, field,
		"nothing says what belongs in the Secret; give keys, certificate or trust, or move it to supplied")
	for i, store := range s.Keystores {
		c.addIf((store.Trust && s.Trust == nil) || (!store.Trust && s.Certificate == nil),
			fmt.Sprintf("%s.keystores[%d]", field, i), "a keystore needs certificate, and a truststore trust; add that")
	}
	checkLabelKeys(c, field+".labels", s.Labels)
	c.addIf(s.LabelsRequired && s.Unlabelled == "", field+".labelsRequired",
		"nothing says what goes wrong without the labels; give unlabelled")
	c.addIf(slices.ContainsFunc(s.CachedKeys, func(key DataKey) bool { return !slices.Contains(s.OperatorKeys, key) }),
		field+".cachedKeys", "only the operator's keys can be cached; list them in operatorKeys too")
}

func checkLabelKeys[V any](c *complaints, field string, labels map[string]V) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		c.addIf(len(validation.IsQualifiedName(key)) > 0, field, "%.100q is not the key of a label", key)
	}
}

func (p *Profile) checkRollout(c *complaints) {
	checkRole := func(field string, role Role) {
		// A strategy has roles of its own.
		known := p.Strategy != "" || slices.ContainsFunc(p.Secrets, func(s Secret) bool { return s.Role == role })
		c.addIf(!known, field, "no entry of secrets has the role %.63s; correct it", role)
	}
	rollout := p.Rollout
	for _, role := range slices.Sorted(maps.Keys(rollout.PodHashes)) {
		checkRole("rollout.podHashes."+role, Role(role))
	}
	for _, role := range slices.Sorted(maps.Keys(rollout.Reloads)) {
		checkRole("rollout.reloads."+role, Role(role))
	}
	for i, passwords := range rollout.Passwords {
		for _, role := range passwords.Roles {
			checkRole(fmt.Sprintf("rollout.passwords[%d].roles", i), role)
		}
	}
	if restart := rollout.Restart; restart != nil {
		c.addIf(restart.Field[0] != "spec", "rollout.restart.field", "it is outside the spec; begin it with spec")
		podSpec := restart.PodSpec
		c.addIf(podSpec != nil && (len(podSpec) > len(restart.Field) ||
			!slices.Equal(podSpec[:len(podSpec)-1], restart.Field[:len(podSpec)-1])),
			"rollout.restart.podSpec", "it must branch off the path in field, by its last key")
	}
}
