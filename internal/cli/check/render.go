package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/report"
)

// render returns the subject's set, with a comment for each Secret.
func (it *subject) render(choices []choice) *yaml.Node {
	set := it.Set
	metadata := &yaml.Node{}
	put(metadata, "name", text(set.Name))
	if !it.database.NamespaceImplied {
		put(metadata, "namespace", text(set.Namespace))
	}

	spec := &yaml.Node{}
	database := &yaml.Node{Style: yaml.FlowStyle}
	if !it.Database.Profile.IsDefaultOfKind() {
		put(database, "group", text(set.Spec.Database.Group))
	}
	put(database, "kind", text(set.Spec.Database.Kind))
	put(database, "name", text(set.Spec.Database.Name))
	put(spec, "database", database)
	unlisted := put(spec, "unlisted", text(string(set.Spec.Unlisted)))

	secrets := &yaml.Node{Kind: yaml.SequenceNode}
	for _, c := range choices {
		if !c.unlisted {
			secrets.Content = append(secrets.Content, c.render())
			continue
		}
		unlisted.HeadComment = cmp.Or(unlisted.HeadComment,
			"These are awaited and checked as they are. An entry would ask for other keys.") +
			"\n" + report.Printable(fmt.Sprintf("#   %s (%s): %s", c.entry.Name, c.entry.Role, c.comment))
	}
	if len(secrets.Content) > 0 {
		put(spec, "secrets", secrets)
	}

	root := &yaml.Node{}
	put(root, "apiVersion", text(v1alpha1.GroupVersion.String()))
	put(root, "kind", text(setKind.Kind))
	put(root, "metadata", metadata)
	put(root, "spec", spec)
	return root
}

// render returns the entry. What would generate it stands in comments that are right once the # is gone.
func (c choice) render() *yaml.Node {
	entry, item := c.listed(), &yaml.Node{}
	name := text(string(entry.Name))
	name.LineComment = report.Printable(c.comment)
	put(item, "name", name)
	role := put(item, "role", text(string(entry.Role)))
	if c.isOffered {
		role.HeadComment = "source: " + string(v1alpha1.SourceGenerate)
		if c.request != nil {
			role.HeadComment += "\ntls: " + report.Printable(strings.TrimSpace(encode(flow(c.request))))
		}
	} else {
		put(item, "source", text(string(entry.Source)))
	}
	if entry.Keys != nil {
		put(item, "keys", flow(entry.Keys))
	}
	if entry.Keystore != nil {
		put(item, "keystore", flow(entry.Keystore))
	}
	if entry.TLS != nil {
		put(item, "tls", flow(entry.TLS))
	}
	return item
}

// flow returns a part of the API in YAML's flow style.
func flow(value any) *yaml.Node {
	// The API's types have names only for JSON, and any of them can be encoded.
	encoded, _ := json.Marshal(value)
	var plain any
	_ = json.Unmarshal(encoded, &plain)
	node := &yaml.Node{}
	_ = node.Encode(plain)
	node.Style = yaml.FlowStyle
	return node
}

func encode(node *yaml.Node) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	// Neither can fail on nodes of text, and on a writer in memory.
	_ = encoder.Encode(node)
	_ = encoder.Close()
	return out.String()
}

// put adds a field to a mapping, and returns its key.
func put(mapping *yaml.Node, name string, value *yaml.Node) *yaml.Node {
	key := text(name)
	mapping.Kind = yaml.MappingNode
	mapping.Content = append(mapping.Content, key, value)
	return key
}

// text has the library choose the quotes, which a name such as no or 1e3 needs.
func text(value string) *yaml.Node {
	node := &yaml.Node{}
	_ = node.Encode(value) // Any string can be encoded.
	return node
}
