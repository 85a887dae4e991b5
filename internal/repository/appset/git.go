package appset

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

type gitGenerator struct {
	Directories, Files []pathPattern
	PathParamPrefix    string
	Values             map[string]string
}

type pathPattern struct {
	Path    string
	Exclude bool
}

func (e *expansion) git(settings object) ([]object, error) {
	var git gitGenerator
	if err := decode(settings, &git); err != nil {
		return nil, err
	}
	patterns, find, rowsAt := git.Directories, e.checkout.folders, e.folderRows
	if len(patterns) == 0 {
		patterns, find, rowsAt = git.Files, e.checkout.files, e.fileRows
	}
	paths, err := matching(patterns, find)
	if err != nil {
		return nil, err
	}
	var rows []object
	var failures causes
	for _, name := range paths {
		more, err := rowsAt(git, name)
		failures.add(err)
		if rows = append(rows, more...); len(rows) > maxApplications {
			return nil, errTooMany
		}
		if e.budget.exceeded != nil {
			return nil, e.budget.exceeded
		}
	}
	return rows, failures.err()
}

// matching lets an exclusion win wherever it stands in the list.
func matching(patterns []pathPattern, find func(pattern string) ([]string, error)) ([]string, error) {
	if len(patterns) == 0 {
		return nil, errInvalid
	}
	excluded := map[string]bool{}
	for _, pattern := range patterns {
		if strings.Contains(pattern.Path, unknownValue) {
			return nil, errClusterMetadata
		}
		found, err := find(pattern.Path)
		if err != nil {
			return nil, err
		}
		for _, name := range found {
			excluded[name] = excluded[name] || pattern.Exclude
		}
	}
	maps.DeleteFunc(excluded, func(_ string, isExcluded bool) bool { return isExcluded })
	return slices.Sorted(maps.Keys(excluded)), nil
}

func (e *expansion) folderRows(git gitGenerator, folder string) ([]object, error) {
	row, err := e.withValues(e.pathParameters(git.PathParamPrefix, folder, ""), git.Values)
	if err != nil {
		return nil, err
	}
	return []object{row}, nil
}

// fileRows reads a file that holds one row, or a list of them.
func (e *expansion) fileRows(git gitGenerator, file string) ([]object, error) {
	text, err := e.checkout.read(file)
	if err != nil {
		return nil, err
	}
	contents := []object{nil}
	if err = e.budget.decodeYAML(text, &contents[0]); errors.Is(err, errNotYAML) {
		contents = nil
		err = e.budget.decodeYAML(text, &contents)
	}
	if err != nil {
		return nil, fmt.Errorf("a file of its git generator %w", err)
	}
	var rows []object
	for _, content := range contents {
		row := object{}
		maps.Copy(row, content)
		if row, err = e.inSyntax(row); err != nil {
			return nil, err
		}
		maps.Copy(row, e.pathParameters(git.PathParamPrefix, path.Dir(file), path.Base(file)))
		if row, err = e.withValues(row, git.Values); err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// pathParameters describes a folder, and a file in it unless filename is empty.
func (e *expansion) pathParameters(prefix, folder, filename string) object {
	segments := strings.Split(folder, "/")
	parts := object{"basename": path.Base(folder), "basenameNormalized": normalize(path.Base(folder))}
	if filename != "" {
		parts["filename"], parts["filenameNormalized"] = filename, normalize(filename)
	}
	if e.set.Spec.GoTemplate {
		parts["path"], parts["segments"] = folder, segments
		if prefix != "" {
			return object{prefix: object{"path": parts}}
		}
		return object{"path": parts}
	}
	name := "path"
	if prefix != "" {
		name = prefix + ".path"
	}
	row := object{name: folder}
	for key, part := range parts {
		row[name+"."+key] = part
	}
	for i, segment := range segments {
		row[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
	return row
}
