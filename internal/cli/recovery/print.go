package recovery

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
)

// WriteText prints the report for a person.
func (r *Report) WriteText(out io.Writer) error {
	if len(r.Values) == 0 {
		_, err := fmt.Fprintf(out, "The store of SecretSet %s/%s keeps no value: others write all of its Secrets.\n",
			r.Namespace, r.Set)
		return err
	}
	rows := [][]string{{"SECRET", "VALUE", "STATE", "UNTIL", "FINGERPRINT", "DIFFERS IN", "KEYS"}}
	for _, v := range r.Values {
		until := "-"
		if !v.Until.IsZero() {
			until = v.Until.UTC().Format(time.RFC3339)
		}
		rows = append(rows, []string{v.Secret, strconv.Itoa(v.Number), string(v.State), until, v.Fingerprint,
			finding.List(v.Differs), finding.List(v.Keys)})
	}
	_, err := io.WriteString(out, report.Table(rows))
	return err
}
