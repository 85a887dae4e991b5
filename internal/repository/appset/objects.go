package appset

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
)

// decode fills in a struct from the settings of a generator.
func decode(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil || json.Unmarshal(text, into) != nil {
		return errInvalid
	}
	return nil
}

// asObject also takes the maps of strings in which Argo CD keeps `values` and a cluster's labels.
func asObject(value any) (object, bool) {
	texts, ok := value.(map[string]string)
	if !ok {
		fields, ok := value.(object)
		return fields, ok
	}
	fields := make(object, len(texts))
	for key, text := range texts {
		fields[key] = text
	}
	return fields, true
}

// overlay merges maps at every depth, and changes neither. Elsewhere, top wins.
func overlay(base, top object) object {
	result := make(object, len(base)+len(top))
	maps.Copy(result, base)
	for key, value := range top {
		below, belowIsMap := asObject(base[key])
		above, aboveIsMap := asObject(value)
		if belowIsMap && aboveIsMap {
			value = overlay(below, above)
		}
		result[key] = value
	}
	return result
}

// withoutEmpty drops what Argo CD takes for unset. The schema makes people write such fields in a generator's template.
func withoutEmpty(fields object) object {
	result := object{}
	for key, value := range fields {
		switch value := value.(type) {
		case object:
			result[key] = withoutEmpty(value)
		case []any:
			if len(value) > 0 {
				result[key] = value
			}
		default:
			if value != nil && value != "" && value != false && value != 0.0 {
				result[key] = value
			}
		}
	}
	return result
}

// applyPatch is a strategic merge patch for a type whose lists have no merge keys, as an Application's spec.
func applyPatch(base, patch object) object {
	const directive = "$patch"
	result := object{}
	switch patch[directive] {
	case "delete":
		return result
	case "replace":
	default:
		maps.Copy(result, base)
	}
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(result, key)
		case object:
			below, _ := result[key].(object)
			result[key] = applyPatch(below, value)
		default:
			result[key] = value
		}
	}
	delete(result, directive)
	return result
}

// flatten turns {a: {b: [1]}} into {a.b.0: "1"}. Long keys above many values multiply, so it pays for each.
func (b *budget) flatten(fields object) (object, error) {
	flat, size := object{}, 0
	var add func(key string, value any)
	add = func(key string, value any) {
		if size += len(key) + stepWork; size > maxValue {
			return
		}
		if inner, ok := asObject(value); ok {
			for name, item := range inner {
				add(key+"."+name, item)
			}
		} else if items, ok := value.([]any); ok {
			for i, item := range items {
				add(key+"."+strconv.Itoa(i), item)
			}
		} else {
			flat[key] = fmt.Sprint(value)
		}
	}
	for key, value := range fields {
		add(key, value)
	}
	if size > maxValue {
		return nil, b.stop(errTooLarge)
	}
	return flat, b.spend(size)
}
