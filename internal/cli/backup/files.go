package backup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"filippo.io/age"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Create writes the export to a new file that only its owner can read, whole or not at all.
func (e *Export) Create(name string, recipients ...age.Recipient) error {
	if _, err := os.Lstat(name); err == nil {
		return fmt.Errorf("%s exists, and may be the only backup; give another name, or delete it first", name)
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".certlatch-export-*")
	if err == nil {
		defer func() { _ = os.Remove(file.Name()) }()
		err = errors.Join(e.Write(file, recipients...), file.Sync(), file.Close())
	}
	if err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		return fmt.Errorf("%s was not written: %w", name, err)
	}
	// The new name is to reach the disk before an older export is deleted. Not every system can promise that.
	if folder, err := os.Open(filepath.Dir(name)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return nil
}

// timeInName sorts as text in the order of time.
const timeInName = "20060102T150405.000Z"

// Series is the exports of one scope in a directory, which are named by their time.
type Series struct {
	Directory string
	Scope     Scope
	// Incomplete exports are a series of their own, so that they never displace a whole one.
	Incomplete bool
}

// File is the name of the series' export of a time.
func (s Series) File(at time.Time) string {
	return filepath.Join(s.Directory, s.prefix()+at.UTC().Format(timeInName)+".age")
}

func (s Series) prefix() string {
	parts := []string{"stores", s.Scope.Namespace, s.Scope.Set}
	if s.Incomplete {
		parts[0] = "incomplete"
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "_") + "_"
}

// Prune keeps so many of the newest exports, and the last one of each of so many days. It goes by
// the days that have an export, so a long outage deletes nothing, and it leaves alone any later than
// newest, so neither does a clock that was set back.
func (s Series) Prune(newest time.Time, keep int) error {
	files, err := os.ReadDir(s.Directory)
	count, days := 0, sets.New[string]()
	for _, file := range slices.Backward(files) {
		at, notOurs := time.Parse(timeInName+".age", strings.TrimPrefix(file.Name(), s.prefix()))
		if notOurs != nil || filepath.Base(s.File(at)) != file.Name() || at.After(newest) {
			continue
		}
		day := at.Format(time.DateOnly)
		isLastOfDay := !days.Has(day)
		days.Insert(day)
		count++
		if count > keep && (!isLastOfDay || days.Len() > keep) {
			err = errors.Join(err, os.Remove(s.File(at)))
		}
	}
	if err != nil {
		return fmt.Errorf("the export is written, but older ones were not deleted: %w", err)
	}
	return nil
}
