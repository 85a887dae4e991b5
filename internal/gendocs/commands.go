package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
)

// These match the parts of the help that cobra prints.
var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+) +[A-Z]`)
	helpParts   = regexp.MustCompile(`(?s)^(.*?)\n\nUsage:\n(.*?)\n\n(?:Examples:\n(.*?)\n\n)?`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--\S+(?: \S+)?)  +(.*)$`)
)

// commandReference lays out the help of every command.
func commandReference(ctx context.Context, program string) (string, error) {
	overview, err := exec.CommandContext(ctx, program, "--help").Output()
	if err != nil {
		return "", err
	}
	var page strings.Builder
	for _, match := range commandLine.FindAllStringSubmatch(string(overview), -1) {
		name := match[1]
		if name == "help" {
			continue
		}
		help, err := exec.CommandContext(ctx, program, name, "--help").Output()
		if err != nil {
			return "", err
		}
		parts := helpParts.FindStringSubmatch(string(help))
		description, usage, examples := parts[1], parts[2], parts[3]
		fmt.Fprintf(&page, "\n### certlatch %s\n\n%s\n\n```console\nUsage:\n%s\n", name, escape(description), usage)
		if examples != "" {
			fmt.Fprintf(&page, "Examples:\n%s\n", examples)
		}
		page.WriteString("```\n" + flagTable(string(help)))
	}
	return page.String(), nil
}

func flagTable(help string) string {
	var rows strings.Builder
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		short, long, meaning := match[1], match[2], match[3]
		if long == "--help" || strings.HasPrefix(long, "--profile ") {
			continue
		}
		names := "`" + long + "`"
		if short != "" {
			names += ", `" + short + "`"
		}
		fmt.Fprintf(&rows, "| %s | %s |\n", names, escape(meaning))
	}
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Flag | Meaning |\n| --- | --- |\n" + rows.String()
}
