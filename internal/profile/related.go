package profile

import (
	"slices"
)

// Consults returns those of the profile's Consults of which this database needs any resource.
func (d *Database) Consults() (kinds []Kind) {
	if kind := d.Profile.strategy.consults; kind != nil && len(d.Contexts) > 0 {
		kinds = append(kinds, *kind)
	}
	for i, names := range d.related {
		if kind := kindOf(d.Profile.file.Related[i].Resource); len(names) > 0 && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Consult adds the needs that come from the resources of one such kind in the database's namespace.
func (d *Database) Consult(kind Kind, resources []resource) {
	if s := d.Profile.strategy; s.consults != nil && *s.consults == kind {
		d.Needs = append(d.Needs, s.consult(d, resources)...)
	}
	f := d.frame()
	for i, names := range d.related {
		related := d.Profile.file.Related[i]
		if kindOf(related.Resource) != kind {
			continue
		}
		for _, name := range names {
			at := slices.IndexFunc(resources, func(r resource) bool { return r.GetName() == name })
			if at < 0 {
				d.Awaits = append(d.Awaits, kind.Kind+" "+name)
				continue
			}
			for _, need := range d.Profile.suppliedTo(withOther(f, &resources[at]), &resources[at], related.Supplied) {
				need.Field += " of " + kind.Kind + " " + name
				d.Needs = append(d.Needs, need)
			}
		}
	}
	f.Fail(d.Fault)
	d.validate(f.Err())
}
