package appset

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// cost is the most that a call may take beyond reading its arguments. It is a float so that it cannot overflow.
type cost func(arguments []any) float64

// allowed lists the functions that depend on their arguments alone and change none of them, by cost. That leaves out
// the environment, the network, the clock, random values and keys, and set, unset and merge, with which a value can
// come to hold itself.
var allowed = []struct {
	cost  cost
	names string
}{
	{func([]any) float64 { return 0 }, `
		abbrev add add1 adler32sum all any append atoi b32dec b32enc b64dec b64enc base camelcase cat ceil clean
		coalesce compact concat contains deepCopy deepEqual default dict dig dir div empty ext fail first float64
		floor fromJson get has hasKey hasPrefix hasSuffix html initial int int64 isAbs js kebabcase keys kindIs
		kindOf last list lower max min mod mul mustFromJson mustToJson normalize nospace omit pick pluck plural
		prepend print println push quote regexQuoteMeta rest reverse sha1sum sha256sum slice slugify snakecase
		sortAlpha split splitList splitn squote sub substr ternary title toJson toPrettyJson toRawJson toString
		toStrings trim trimPrefix trimSuffix trunc tuple typeIs typeOf untitle upper urlParse urlquery values`},
	{productCost, "join repeat replace semverCompare trimAll until without"},
	{func(arguments []any) float64 { return productCost([]any{arguments[0], arguments[0]}) / stepWork }, "uniq"},
	{func(arguments []any) float64 { return yamlWork * weight(arguments[0]) }, "toYaml fromYaml fromYamlArray"},
	{indentCost, "indent nindent"},
	{printfCost, "printf"},
	{regexpCost, `regexFind regexFindAll regexMatch regexReplaceAll regexReplaceAllLiteral regexSplit
		mustRegexFind mustRegexMatch mustRegexReplaceAll`},
}

func (r *renderer) meteredFunctions() template.FuncMap {
	known := sprig.TxtFuncMap()
	maps.Copy(known, template.FuncMap{
		// Those of text/template that make a new string.
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
		"print": fmt.Sprint, "println": fmt.Sprintln, "printf": fmt.Sprintf,
		// Those that Argo CD adds.
		"normalize": normalize, "slugify": slugify, "toYaml": toYAML,
		"fromYaml": fromYAML[object](r.budget), "fromYamlArray": fromYAML[[]any](r.budget),
	})
	functions := template.FuncMap{}
	for _, group := range allowed {
		for name := range strings.FieldsSeq(group.names) {
			functions[name] = r.metered(reflect.ValueOf(known[name]), group.cost)
		}
	}
	return functions
}

// metered keeps a function's signature, so that text/template converts arguments as it does for Argo CD. The only way
// to fail within any signature is to panic, which text/template turns into an error.
func (r *renderer) metered(function reflect.Value, cost cost) any {
	must := func(_ any, err error) {
		if err != nil {
			panic(err)
		}
	}
	return reflect.MakeFunc(function.Type(), func(values []reflect.Value) []reflect.Value {
		arguments := make([]any, len(values))
		for i, value := range values {
			arguments[i] = value.Interface()
		}
		must(r.payFor(arguments))
		must(r.pay(int(min(cost(arguments), maxWork))))
		call := function.Call
		if function.Type().IsVariadic() {
			call = function.CallSlice
		}
		results := call(values)
		must(r.payFor(results[0].Interface()))
		return results
	}).Interface()
}

// weight is the size of an argument, or its magnitude if it is a count.
func weight(argument any) float64 {
	if count, ok := argument.(int); ok {
		return max(float64(count), -float64(count))
	}
	return float64(sizeOf(argument))
}

// productCost is for functions that may do or write one argument for each part of another.
func productCost(arguments []any) float64 {
	weights := []float64{stepWork}
	for _, argument := range arguments {
		weights = append(weights, weight(argument))
	}
	slices.Sort(weights)
	return weights[len(weights)-1] * weights[len(weights)-2]
}

func indentCost(arguments []any) float64 {
	text, _ := arguments[1].(string)
	return weight(arguments[0]) * float64(1+strings.Count(text, "\n"))
}

var (
	formatVerb  = regexp.MustCompile(`%[^a-zA-Z%]*`)
	formatWidth = regexp.MustCompile(`\d+|\*`)
)

// printfCost allows for each verb to write every argument, with each item padded to the verb's width.
func printfCost(arguments []any) float64 {
	format, _ := arguments[0].(string)
	times := 0.0
	for _, verb := range formatVerb.FindAllString(format, -1) {
		times++
		for _, digits := range formatWidth.FindAllString(verb, -1) {
			width, err := strconv.ParseFloat(digits, 64)
			if err != nil {
				return maxWork
			}
			times += width / stepWork
		}
	}
	return times * weight(arguments[1])
}

// regexpCost allows for a search from each position of the text, and for a replacement at each.
func regexpCost(arguments []any) float64 {
	const maxPattern, compileWork = 512, 256
	pattern, _ := arguments[0].(string)
	if len(pattern) > maxPattern {
		return maxWork
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0
	}
	text := weight(arguments[1])
	work := instructions(parsed) * (compileWork + text*text/stepWork)
	if len(arguments) > 2 && reflect.TypeOf(arguments[2]).Kind() == reflect.String {
		work += text * weight(arguments[2])
	}
	return work
}

// instructions is about the length of the program that a pattern compiles to.
func instructions(pattern *syntax.Regexp) float64 {
	count := 1 + float64(len(pattern.Rune))
	for _, part := range pattern.Sub {
		count += instructions(part)
	}
	return count * float64(max(1, pattern.Min, pattern.Max))
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]`)

// normalize makes a DNS name.
func normalize(text string) string {
	const maxName = 253
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), maxName)], "-.")
}

// slugify takes a text, after an optional length and an optional choice whether to cut only between words.
func slugify(arguments ...any) (string, error) {
	settings := []any{50, true}
	if len(arguments) == 0 {
		return "", errExecution
	}
	copy(settings, arguments[:len(arguments)-1])
	text, isText := arguments[len(arguments)-1].(string)
	length, isLength := settings[0].(int)
	wholeWords, isChoice := settings[1].(bool)
	if !isText || !isLength || !isChoice {
		return "", errExecution
	}
	slug := strings.Join(strings.FieldsFunc(normalize(text), func(c rune) bool { return c == '-' || c == '.' }), "-")
	if length <= 0 || len(slug) <= length {
		return slug, nil
	}
	if end := strings.LastIndex(slug[:length+1], "-"); wholeWords && end >= 0 {
		return slug[:end], nil
	}
	return strings.TrimSuffix(slug[:length], "-"), nil
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func fromYAML[T any](budget *budget) func(string) (T, error) {
	return func(text string) (T, error) {
		var value T
		err := budget.decodeYAML(text, &value)
		return value, err
	}
}
