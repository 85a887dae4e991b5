// Command gendocs writes the generated parts of the references for the API, profiles and commands. It
// runs in the root of the repository, and takes the path of a built certlatch.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"
)

// marker is the line of a page after which everything is generated.
var marker = regexp.MustCompile(`(?m)^<!-- make generate writes what follows.*\n`)

// escape keeps plain text from being read as Markdown.
var escape = strings.NewReplacer("*", `\*`, "|", `\|`, "<", `\<`).Replace

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gendocs PATH-OF-CERTLATCH")
	}
	api, apiErr := apiReference()
	commands, commandsErr := commandReference(context.Background(), os.Args[1])
	profiles, profilesErr := profileReference()
	if err := errors.Join(apiErr, commandsErr, profilesErr); err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(rewrite("docs/reference/api.md", api), rewrite("docs/reference/profiles.md", profiles),
		rewrite("docs/reference/cli.md", commands)); err != nil {
		log.Fatal(err)
	}
}

func rewrite(path, generated string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	at := marker.FindIndex(page)
	if at == nil {
		return fmt.Errorf("%s has no line that matches %s", path, marker)
	}
	return os.WriteFile(path, append(page[:at[1]], generated...), 0o644)
}
