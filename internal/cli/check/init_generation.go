package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/internal/nearname"
)

// Generation asks Init to generate Secrets that it would otherwise wait for.
type Generation struct {
	// All asks for those that can be generated, and that are known to be the database's own.
	All bool
	// Names asks for these, even if the files do not show whose they are.
	Names []string

	// obstacles has each Secret that a set lists, with why none generates it, or "" if one does.
	obstacles map[string]string
}

func (g *Generation) note(secret, obstacle string) {
	if g.obstacles == nil {
		g.obstacles = map[string]string{}
	}
	if _, known := g.obstacles[secret]; !known || obstacle == "" {
		g.obstacles[secret] = obstacle
	}
}

// unmet returns an error for each of the Names that no new set generates.
func (g *Generation) unmet() error {
	var errs []error
	for _, name := range g.Names {
		switch obstacle, isRead := g.obstacles[name]; {
		case !isRead:
			fix := "correct the name"
			if match, found := nearname.Find(name, slices.Collect(maps.Keys(g.obstacles))); found {
				fix = "did you mean " + match.Name + "?"
			}
			errs = append(errs, fmt.Errorf("--generate %.253q: no database without a set reads such a Secret; %s",
				name, fix))
		case obstacle != "":
			errs = append(errs, fmt.Errorf("--generate %s: %s; leave it out", name, obstacle))
		}
	}
	return errors.Join(errs...)
}
