package gate

import "regexp"

// Code says which rule refused a request. Each policy's message ends with one, as in [certlatch:Held].
// The words before it may change between releases, and the code may not.
type Code string

// The values of Code.
const (
	// CodeHeld refuses an operator's object for a database that is not released.
	CodeHeld Code = "Held"
	// CodeReserved refuses an operator's write to a Secret that a set covers.
	CodeReserved Code = "Reserved"
	// CodeFrozen refuses a change to the Secrets of a database that is bootstrapping.
	CodeFrozen Code = "Frozen"
	// CodeOwned refuses another writer's change to a Secret that certlatch writes.
	CodeOwned Code = "Owned"
	// CodeSharingDenied refuses shareWith and metadata to an author who may not read Secrets.
	CodeSharingDenied Code = "SharingDenied"
	// CodeControllerLimited refuses a patch by which the controller would exceed its job.
	CodeControllerLimited Code = "ControllerLimited"
)

// suffix is what a message ends with.
func (c Code) suffix() string { return " [certlatch:" + string(c) + "]" }

var codePattern = regexp.MustCompile(`\[certlatch:(\w+)\]`)

// CodeOf returns the code in an error, event or status that repeats a refusal, or "" if it has none.
func CodeOf(message string) Code {
	if match := codePattern.FindStringSubmatch(message); match != nil {
		return Code(match[1])
	}
	return ""
}

// IsFreezeRefusal reports whether an error is the API server enforcing a freeze.
func IsFreezeRefusal(err error) bool { return err != nil && CodeOf(err.Error()) == CodeFrozen }
