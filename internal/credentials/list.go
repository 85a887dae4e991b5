package credentials

import (
	"bytes"
	"strings"
)

// CountList returns how many values a list has. Commas separate them or, if it has none, semicolons.
func CountList(list string) int {
	separator := ';'
	if strings.Contains(list, ",") {
		separator = ','
	}
	return len(strings.FieldsFunc(list, func(r rune) bool { return r == separator }))
}

func (k Key) generateList() ([]byte, error) {
	one, values := k, make([][]byte, k.Count)
	one.Count = 0
	for i := range values {
		var err error
		if values[i], err = one.Generate(); err != nil {
			return nil, err
		}
	}
	return bytes.Join(values, []byte(",")), nil
}
