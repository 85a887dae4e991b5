package oldplan

import (
	"fmt"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
)

// Fault is something wrong with a set as a whole.
type Fault struct{ Reason, Message string }

// SpecFault is that of a set whose spec has an error, which names the field.
func SpecFault(err error) *Fault { return &Fault{v1alpha1.ReasonInvalidSpec, err.Error()} }

// DatabaseFault is that of a set whose database cannot be read. It is nil if that can.
func DatabaseFault(db *profile.Database) *Fault {
	if db.Fault == nil {
		return nil
	}
	return &Fault{v1alpha1.ReasonInvalidDatabase, fmt.Sprintf("%s cannot be read: %v; correct that resource", db, db.Fault)}
}

// DuplicateFault is that of a set whose database a senior set has.
func DuplicateFault(db *profile.Database, senior string) *Fault {
	return &Fault{v1alpha1.ReasonDuplicateDatabase,
		fmt.Sprintf("spec.database: SecretSet %s has %s already, and a database has only one set; delete one of the two", senior, db)}
}
