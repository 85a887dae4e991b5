package recovery

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
)

// WriteText prints the report for a person.
func (r *Report) WriteText(out io.Writer) error {
	if len(r.Values) == 0 {
		_, err := fmt.Fprintf(out, "The store of SecretSet %s/%s keeps no value: others write all of its Secrets.\n", r.Namespace, r.Set)
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	// The table writes nothing before Flush.
	_, _ = fmt.Fprintln(table, "SECRET\tVALUE\tSTATE\tUNTIL\tFINGERPRINT\tDIFFERS IN\tKEYS")
	for _, v := range r.Values {
		until := "-"
		if !v.Until.IsZero() {
			until = v.Until.UTC().Format(time.RFC3339)
		}
		_, _ = fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s\t%s\n", report.Printable(v.Secret), v.Number, v.State, until, v.Fingerprint,
			report.Printable(finding.List(v.Differs)), report.Printable(finding.List(v.Keys)))
	}
	return table.Flush()
}
