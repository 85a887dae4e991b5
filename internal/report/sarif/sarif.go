// Package sarif writes findings as SARIF 2.1.0, in the subset that GitHub's code scanning reads.
package sarif

import (
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/report"
)

// maxResults is the most that GitHub takes. It rejects the whole of a file that has more.
const maxResults = 25_000

type log struct {
	Schema  string `json:"$schema"`
	Version string `json:"version"`
	Runs    []run  `json:"runs"`
}

type run struct {
	Tool struct {
		Driver driver `json:"driver"`
	} `json:"tool"`
	Results []result `json:"results"`
}

type driver struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Rules   []rule `json:"rules"`
}

type result struct {
	RuleID    string `json:"ruleId"`
	RuleIndex int    `json:"ruleIndex"`
	// Level takes the same three words as a severity.
	Level               report.Severity `json:"level"`
	Message             message         `json:"message"`
	Locations           []location      `json:"locations"`
	PartialFingerprints fingerprints    `json:"partialFingerprints"`
}

type message struct {
	Text string `json:"text"`
}

// fingerprints has the only one that GitHub reads.
type fingerprints struct {
	PrimaryLocationLineHash string `json:"primaryLocationLineHash"`
}

// Write prints findings, which must have the gravest first, for this version of certlatch. Their
// files are absolute, or relative to the working directory.
func Write(out io.Writer, findings []report.Finding, version string) error {
	paths, err := newPaths()
	if err != nil {
		return err
	}
	rules, results := knownRules(), []result{}
	occurrences := map[string]int{}
	for _, f := range findings[:min(len(findings), maxResults)] {
		index := slices.IndexFunc(rules, func(r rule) bool { return r.ID == f.Reason })
		if index < 0 {
			index = len(rules)
			rules = append(rules, newRule(f.Reason, f.Reason, "The message gives the cause."))
		}
		uri := paths.uri(f.File)
		id := identity(f, uri)
		occurrences[id]++
		results = append(results, result{
			RuleID: f.Reason, RuleIndex: index, Level: f.Severity,
			Message:             message{literal(f.Message)},
			Locations:           []location{newLocation(uri, f.Line)},
			PartialFingerprints: fingerprints{fmt.Sprintf("%s:%d", id, occurrences[id])},
		})
	}
	only := run{Results: results}
	only.Tool.Driver = driver{Name: "certlatch", Version: version, Rules: rules}
	return report.WriteJSON(out,
		log{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []run{only}})
}

// shifting matches what changes in a message while the fault stays: a time, a line, a place in a list.
var shifting = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z|:\d+\b|\bline \d+|\[\d+\]`)

// identity is the same for a finding that has only moved within its file. Unlike a hash of the line,
// it tells two findings on one line apart, and is not made from a secret value.
func identity(f report.Finding, uri string) string {
	lasting := shifting.ReplaceAllString(f.Message, "")
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, f.Reason, uri, lasting)))
}

var (
	placeholder    = regexp.MustCompile(`\{\d+\}|\{\{|\}\}`)
	escapeBraces   = strings.NewReplacer("{", "{{", "}", "}}")
	escapeBrackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
)

// literal keeps text from a manifest from being read as a link or a placeholder. It leaves other
// messages alone, since not every viewer takes the escapes out again.
func literal(text string) string {
	if placeholder.MatchString(text) {
		text = escapeBraces.Replace(text)
	}
	if strings.Contains(text, "](") {
		text = escapeBrackets.Replace(text)
	}
	return text
}
