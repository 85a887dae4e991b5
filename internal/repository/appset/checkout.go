package appset

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

const wildcards = `*?[\`

var errUnreadable = errors.New("a file or folder of its git generator cannot be read")

// checkout finds paths by pattern. It lists no folder twice, and none that a pattern rules out, since the second
// generator of a matrix asks once for each row of the first.
type checkout struct {
	root     fs.FS
	budget   *budget
	listings map[string][]fs.DirEntry
}

func newCheckout(root fs.FS, budget *budget) *checkout {
	return &checkout{root: root, budget: budget, listings: map[string][]fs.DirEntry{}}
}

// entries lists what may match one segment of a pattern: those entries that start with its literal beginning.
func (c *checkout) entries(folder, segment string) ([]fs.DirEntry, error) {
	listing, ok := c.listings[folder]
	if !ok {
		var err error
		if listing, err = fs.ReadDir(c.root, folder); err != nil {
			return nil, errUnreadable
		}
		c.listings[folder] = listing
	}
	wildcard := strings.IndexAny(segment, wildcards)
	literal := segment
	if wildcard >= 0 {
		literal = segment[:wildcard]
	}
	start, _ := slices.BinarySearchFunc(listing, literal, func(entry fs.DirEntry, name string) int {
		return strings.Compare(entry.Name(), name)
	})
	end := start
	for ; end < len(listing); end++ {
		if name := listing[end].Name(); name != literal && (wildcard < 0 || !strings.HasPrefix(name, literal)) {
			break
		}
	}
	return listing[start:end], c.budget.spend((1 + end - start) * stepWork * (1 + len(segment)))
}

// folders matches segment by segment, so that * stops at a slash. Argo CD passes over hidden folders.
func (c *checkout) folders(pattern string) ([]string, error) {
	found := []string{"."}
	for segment := range strings.SplitSeq(pattern, "/") {
		var next []string
		for _, folder := range found {
			entries, err := c.entries(folder, segment)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && matches(segment, entry.Name()) {
					next = append(next, path.Join(folder, entry.Name()))
				}
			}
		}
		found = next
	}
	return found, nil
}

// files matches as `git ls-files` does, which Argo CD runs by default: * also matches a slash, and the name of a folder
// stands for everything in it.
func (c *checkout) files(pattern string) ([]string, error) {
	if strings.HasSuffix(pattern, "/") && strings.ContainsAny(pattern, wildcards) {
		return nil, nil
	}
	pattern = path.Clean(pattern)
	if pattern == "." {
		pattern = "*"
	}
	candidates, err := c.candidates(".", pattern)
	if err != nil || !strings.ContainsAny(pattern, wildcards) {
		return candidates, err
	}
	// path.Match treats no byte but the slash specially, and no name has a null byte.
	glob := strings.NewReplacer("/", "\x00", "[!", "[^").Replace(pattern)
	if err := c.budget.spend(len(candidates) * stepWork * len(glob)); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(candidates, func(file string) bool {
		return !matches(glob, strings.ReplaceAll(file, "/", "\x00"))
	}), nil
}

// candidates lists the files below a folder that agree with a pattern up to its first wildcard.
func (c *checkout) candidates(folder, pattern string) ([]string, error) {
	segment, rest, _ := strings.Cut(pattern, "/")
	if rest == "" || strings.ContainsAny(segment, wildcards) {
		rest = "*"
	}
	entries, err := c.entries(folder, segment)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch {
		case entry.Name() == ".git":
		case entry.IsDir():
			below, err := c.candidates(name, rest)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		case segment == pattern || strings.ContainsAny(segment, wildcards):
			files = append(files, name)
		}
	}
	return files, nil
}

// matches takes a malformed pattern to match nothing, as Argo CD does.
func matches(pattern, name string) bool {
	matched, err := path.Match(pattern, name)
	return matched && err == nil
}

// read returns at most one byte more than maxText, and opens nothing that could block, such as a pipe.
func (c *checkout) read(name string) (string, error) {
	if info, err := fs.Stat(c.root, name); err != nil || !info.Mode().IsRegular() {
		return "", errUnreadable
	}
	file, err := c.root.Open(name)
	if err != nil {
		return "", errUnreadable
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxText+1))
	if err != nil {
		return "", errUnreadable
	}
	return string(text), c.budget.spend(len(text) + openWork)
}
