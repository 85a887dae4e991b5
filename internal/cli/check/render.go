package check

import (
	"go.yaml.in/yaml/v3"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/report"
)

// render returns the subject's set, with a comment for each listed Secret and one on the generated.
func (it *subject) render(comments map[string]string, generated []string) *yaml.Node {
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
	if len(generated) > 0 {
		unlisted.HeadComment = "certlatch makes these. List any that comes from elsewhere under secrets instead."
		for _, line := range generated {
			unlisted.HeadComment += "\n#   " + report.Printable(line)
		}
	}

	secrets := &yaml.Node{Kind: yaml.SequenceNode}
	for _, entry := range set.Spec.Secrets {
		item := &yaml.Node{}
		name := text(string(entry.Name))
		name.LineComment = report.Printable(comments[string(entry.Name)])
		put(item, "name", name)
		put(item, "role", text(string(entry.Role)))
		put(item, "source", text(string(entry.Source)))
		secrets.Content = append(secrets.Content, item)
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
