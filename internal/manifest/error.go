package manifest

import (
	"bytes"
	"fmt"
)

// Error says why a file, or a document in it, cannot be read.
type Error struct {
	File string
	// Line is 0 if the cause is the file as a whole.
	Line  int
	Cause string
	// BeyondLimit is set if the text may be sound, but is too large or too deep.
	BeyondLimit bool

	texts [][]byte
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Text returns the bad document, with any others of the file that were not read, so that the caller can tell
// whether they matter. It may hold secret values.
func (e *Error) Text() []byte {
	if len(e.texts) == 1 {
		return e.texts[0]
	}
	return bytes.Join(e.texts, []byte("\n---\n"))
}

// with adds a later error of the same file. The first cause stays, unless only the later is a limit.
func (e *Error) with(later *Error) *Error {
	if e == nil {
		return later
	}
	e.texts = append(e.texts, later.texts...)
	if later.BeyondLimit && !e.BeyondLimit {
		e.Line, e.Cause, e.BeyondLimit = later.Line, later.Cause, true
	}
	return e
}
