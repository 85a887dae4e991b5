package appset

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// selected keeps the rows that a generator's selector matches. Unlike a label, a parameter may have any value.
func (e *expansion) selected(rows []object, settings any) ([]object, error) {
	if settings == nil {
		return rows, nil
	}
	var selector metav1.LabelSelector
	if err := decode(settings, &selector); err != nil {
		return nil, err
	}
	requirements, work := requirementsOf(selector), sizeOf(settings)
	var kept []object
	for _, row := range rows {
		flat, err := e.budget.flatten(row)
		if err == nil {
			err = e.budget.spend(work)
		}
		if err != nil {
			return nil, err
		}
		matches, err := meets(flat, requirements)
		if err != nil {
			return nil, err
		}
		if matches {
			kept = append(kept, row)
		}
	}
	return kept, nil
}

func requirementsOf(selector metav1.LabelSelector) []metav1.LabelSelectorRequirement {
	requirements := selector.MatchExpressions
	for key, value := range selector.MatchLabels {
		requirements = append(requirements,
			metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	return requirements
}

func meets(flat object, requirements []metav1.LabelSelectorRequirement) (bool, error) {
	all := true
	for _, requirement := range requirements {
		value, exists := flat[requirement.Key].(string)
		listed := exists && slices.Contains(requirement.Values, value)
		var met bool
		switch requirement.Operator {
		case metav1.LabelSelectorOpIn:
			met = listed
		case metav1.LabelSelectorOpNotIn:
			met = !listed
		case metav1.LabelSelectorOpExists:
			met = exists
		case metav1.LabelSelectorOpDoesNotExist:
			met = !exists
		default:
			return false, errInvalid
		}
		// The unknown cluster stands for whichever is selected.
		all = all && (met || value == unknownValue)
	}
	return all, nil
}
