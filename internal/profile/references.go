package profile

import (
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/internal/profile/format"
)

// ObjectPlaceholder stands for the database resource in References.
const ObjectPlaceholder = "<object>"

// References returns CEL for the parts of the resource that name Secrets. They may not change while it
// bootstraps. It leaves out those in a map, which CEL goes through in no fixed order.
func (p *Profile) References() []string {
	var paths []format.Path
	for _, secret := range p.file.Secrets {
		paths = append(paths, secret.Field)
	}
	for _, supplied := range p.file.Supplied {
		paths = append(paths, supplied.Fields()...)
	}
	return slices.Concat(p.strategy.references, referencesAt(paths...))
}

func referencesAt(paths ...format.Path) (references []string) {
	for _, path := range paths {
		routes, _ := path.Routes()
		for _, route := range routes {
			reference := namesAt(ObjectPlaceholder, route)
			if !slices.Contains(route, format.EveryValue) && !slices.Contains(references, reference) {
				references = append(references, reference)
			}
		}
	}
	return references
}

// namesAt gives a string, or lists of those, without any that is empty. Whole objects would not do, since
// an operator that writes a resource back may add empty ones. The steps of a route have no quotes.
func namesAt(object string, route format.Route) string {
	object = "optional.of(dyn(" + object + "))"
	for i, step := range route {
		if step == format.EveryItem {
			return fmt.Sprintf("%s.orValue([]).map(x, %s).filter(x, size(x) > 0)", object, namesAt("x", route[i+1:]))
		}
		object += "[?'" + step + "']"
	}
	return object + ".orValue('')"
}
