package appset

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	nodes "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

const (
	// maxApplications also bounds the rows of each generator.
	maxApplications = 20_000
	// maxText is the most bytes in one template, in what it renders to, and in a file of parameters.
	maxText = 256 << 10
	// maxValue is the greatest sizeOf a set, or of a value in a template.
	maxValue = 1 << 20
	// maxKept is the greatest sizeOf all the rows and Applications of a set together.
	maxKept  = 64 << 20
	maxDepth = 64
	// maxParsed is how many parsed templates are kept for the next row.
	maxParsed = 256

	// A unit of work is about what it takes to copy a byte.
	maxWorkPerText = 4 << 20
	maxWork        = 512 << 20
	// The cost of a step whatever its size, of parsing a byte of YAML, and of opening a file.
	stepWork = 16
	yamlWork = 16
	openWork = 4 << 10
	// The cost of parsing a template.
	parseWork        = 16 << 10
	parseWorkPerByte = 64
)

var (
	errTooMany     = fmt.Errorf("it makes more than %d Applications", maxApplications)
	errTooLarge    = errors.New("it makes too large a value")
	errTooMuchWork = errors.New("it takes too much work to render")
	errNotYAML     = errors.New("is not the YAML that Argo CD expects")
	errLongYAML    = fmt.Errorf("has more than %d KiB", maxText>>10)
)

// budget counts what one set has cost. Once a limit is passed, every further step fails at once.
type budget struct {
	work, kept int
	exceeded   error
}

func (b *budget) spend(work int) error {
	if b.work += work; b.work > maxWork {
		return b.stop(errTooMuchWork)
	}
	return b.exceeded
}

// keep accounts for a value that stays in memory.
func (b *budget) keep(value any) error {
	size := sizeOf(value)
	if b.kept += size; size > maxValue || b.kept > maxKept {
		return b.stop(errTooLarge)
	}
	return b.spend(size)
}

func (b *budget) stop(cause error) error {
	if b.exceeded == nil {
		b.exceeded = cause
	}
	return b.exceeded
}

// decodeYAML reads YAML as Argo CD does. Its errors complete a sentence about the text.
func (b *budget) decodeYAML(text string, into any) error {
	if len(text) > maxText || aliasesExplode(text) {
		return errLongYAML
	}
	// The next step reports a spent budget.
	b.work += yamlWork * len(text)
	if yaml.Unmarshal([]byte(text), into) != nil {
		return errNotYAML
	}
	return nil
}

func aliasesExplode(text string) bool {
	var root nodes.Node
	if !strings.Contains(text, "&") || nodes.Unmarshal([]byte(text), &root) != nil {
		return false
	}
	size := 0
	for pending := []*nodes.Node{&root}; len(pending) > 0 && size <= maxText; {
		node := pending[len(pending)-1]
		pending = append(pending[:len(pending)-1], node.Content...)
		if node.Alias != nil {
			pending = append(pending, node.Alias)
		}
		size += len(node.Value) + len(node.Content)
	}
	return size > maxText
}

// sizeOf is about the bytes that a value takes when written out. It stops counting above maxValue, where it also puts
// a value that is nested too deeply.
func sizeOf(value any) int { return addSize(0, reflect.ValueOf(value), 0) }

func addSize(size int, value reflect.Value, depth int) int {
	if depth > maxDepth {
		return maxValue + 1
	}
	switch value.Kind() {
	case reflect.Interface:
		return addSize(size, value.Elem(), depth)
	case reflect.String:
		size += value.Len()
	case reflect.Slice:
		for i := 0; i < value.Len() && size <= maxValue; i++ {
			size = addSize(size, value.Index(i), depth+1)
		}
	case reflect.Map:
		for entries := value.MapRange(); size <= maxValue && entries.Next(); {
			size = addSize(size+entries.Key().Len(), entries.Value(), depth+1)
		}
	default:
	}
	return size + stepWork
}
