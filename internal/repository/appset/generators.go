package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// maxNesting is how deep Argo CD lets matrix and merge generators hold one another.
const maxNesting = 2

var (
	errConflict  = errors.New("the generators of its matrix give one parameter two values")
	errMergeKeys = errors.New("its mergeKeys do not tell the rows of a generator apart")
)

// kindOf returns the one kind that an entry of `generators` has, and its settings.
func kindOf(generator object) (kind string, settings object) {
	for key, value := range generator {
		fields, ok := value.(object)
		if !ok || key == "selector" {
			continue
		}
		if kind != "" {
			return "", nil
		}
		kind, settings = key, fields
	}
	return kind, settings
}

// generate returns a row of parameters for each Application, and may return some beside an error. In the second
// generator of a matrix, outer is a row of the first.
func (e *expansion) generate(generator, outer object, nesting int) ([]object, error) {
	if err := e.budget.spend(sizeOf(generator)); err != nil {
		return nil, err
	}
	kind, settings := kindOf(generator)
	settings, err := e.interpolate(settings, outer)
	if err != nil {
		return nil, err
	}
	var failures causes
	rows, err := e.rowsOf(kind, settings, nesting)
	failures.add(err)
	rows, err = e.selected(rows, generator["selector"])
	failures.add(err)
	return rows, failures.err()
}

func (e *expansion) rowsOf(kind string, settings object, nesting int) ([]object, error) {
	switch kind {
	case "list":
		return e.list(settings)
	case "git":
		return e.git(settings)
	case "clusters":
		return e.clusters(settings)
	case "matrix", "merge":
		var parts combination
		if decode(settings, &parts) != nil || len(parts.Generators) < 2 || nesting == maxNesting {
			return nil, errInvalid
		}
		if kind == "matrix" {
			return e.matrix(parts, nesting+1)
		}
		return e.merge(parts, nesting+1)
	case "scmProvider", "pullRequest":
		return nil, fmt.Errorf("its %s generator needs the network", kind)
	case "clusterDecisionResource":
		return nil, errors.New("its clusterDecisionResource generator needs a cluster")
	case "plugin":
		return nil, errors.New("its generator is a plugin")
	}
	return nil, errors.New("it has a generator of an unknown kind")
}

// interpolate renders a generator's settings. Those `values` that need the generator's own parameters wait for them.
func (e *expansion) interpolate(settings, outer object) (object, error) {
	values, ok := settings["values"].(object)
	if !ok || len(outer) == 0 {
		return e.renderer.object(settings, outer)
	}
	rest := maps.Clone(settings)
	delete(rest, "values")
	rendered, err := e.renderer.object(rest, outer)
	if err != nil {
		return nil, err
	}
	values = maps.Clone(values)
	for key, value := range values {
		if text, ok := value.(string); ok {
			if values[key], err = e.renderer.textOrSame(text, outer); err != nil {
				return nil, err
			}
		}
	}
	rendered["values"] = values
	return rendered, e.budget.keep(values)
}

// withValues adds a generator's `values` to a row. They see the row, but not one another.
func (e *expansion) withValues(row object, values map[string]string) (object, error) {
	rendered := make(map[string]string, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		text, err := e.renderer.text(values[key], row)
		if err == nil {
			err = e.budget.keep(text)
		}
		if err != nil {
			return nil, err
		}
		rendered[key] = text
	}
	if !e.set.Spec.GoTemplate {
		for key, text := range rendered {
			row["values."+key] = text
		}
	} else if len(rendered) > 0 {
		row["values"] = rendered
	}
	return row, e.budget.keep(row)
}

func (e *expansion) list(settings object) ([]object, error) {
	var list struct {
		Elements     []object
		ElementsYaml string
	}
	if err := decode(settings, &list); err != nil {
		return nil, err
	}
	rows := list.Elements
	if !e.set.Spec.GoTemplate {
		for i, element := range rows {
			var err error
			if rows[i], err = e.budget.flatten(element); err != nil {
				return nil, err
			}
		}
	}
	var more []object
	if list.ElementsYaml != "" {
		if err := e.budget.decodeYAML(list.ElementsYaml, &more); err != nil {
			return nil, fmt.Errorf("its elementsYaml %w", err)
		}
	}
	rows = append(rows, more...)
	if err := e.budget.keep(rows); err != nil {
		return nil, err
	}
	return rows, nil
}

type combination struct {
	Generators []object
	MergeKeys  []string
}

func (e *expansion) matrix(parts combination, nesting int) ([]object, error) {
	if len(parts.Generators) != 2 {
		return nil, errInvalid
	}
	var rows []object
	var failures causes
	firsts, err := e.generate(parts.Generators[0], nil, nesting)
	failures.add(err)
	for _, first := range firsts {
		seconds, err := e.generate(parts.Generators[1], first, nesting)
		failures.add(err)
		if len(rows)+len(seconds) > maxApplications {
			return nil, errTooMany
		}
		for _, second := range seconds {
			row, err := e.pair(first, second)
			failures.add(err)
			if err == nil {
				rows = append(rows, row)
			}
		}
		if e.budget.exceeded != nil {
			return nil, e.budget.exceeded
		}
	}
	return rows, failures.err()
}

// pair makes a row of a matrix. With Go templates the first generator wins; without, the two must agree.
func (e *expansion) pair(first, second object) (object, error) {
	if e.budget.exceeded != nil {
		return nil, e.budget.exceeded
	}
	row := overlay(second, first)
	if err := e.budget.keep(row); err != nil || e.set.Spec.GoTemplate {
		return row, err
	}
	for key, value := range row {
		row[key] = fmt.Sprint(value)
		if other, ok := second[key]; ok && fmt.Sprint(other) != row[key] {
			return nil, errConflict
		}
	}
	return row, nil
}

// merge gives no row if any generator fails, since what that one would have overridden is unknown.
func (e *expansion) merge(parts combination, nesting int) ([]object, error) {
	if len(parts.MergeKeys) == 0 {
		return nil, errInvalid
	}
	var merged []object
	positions := map[string]int{}
	for i, generator := range parts.Generators {
		rows, err := e.generate(generator, nil, nesting)
		if err != nil {
			return nil, err
		}
		seen := map[string]bool{}
		for _, row := range rows {
			key, err := e.mergeKey(row, parts.MergeKeys)
			if err != nil {
				return nil, err
			}
			if seen[key] {
				return nil, errMergeKeys
			}
			seen[key] = true
			if i == 0 {
				positions[key] = len(merged)
				merged = append(merged, row)
			} else if position, ok := positions[key]; ok {
				merged[position] = overlay(merged[position], row)
				if err := e.budget.keep(merged[position]); err != nil {
					return nil, err
				}
			}
		}
	}
	return merged, nil
}

func (e *expansion) mergeKey(row object, names []string) (string, error) {
	values := object{}
	for _, name := range names {
		values[name] = row[name]
	}
	key, err := json.Marshal(values)
	if err != nil {
		return "", errInvalid
	}
	return string(key), e.budget.spend(len(key) + stepWork*len(names))
}
