package testpki

import (
	"encoding/base64"
	"strings"
)

// KeyFile is a MongoDB key file as somebody might supply it.
type KeyFile struct {
	Name, Text string
	// Fault is part of the finding, or empty if there is none.
	Fault string
}

// KeyFiles returns samples. The first three have the same key.
func KeyFiles() []KeyFile {
	line := strings.Repeat("aB3/+9zQ", 8)
	key := strings.Repeat(line, 16)
	return []KeyFile{
		{Name: "wrapped, with CRLF", Text: strings.Repeat(line+"\r\n", 16)},
		{Name: "quoted, after a byte order mark", Text: "\uFEFF\"" + key + "\"\n"},
		{Name: "rollover", Text: "# both\n- " + key + "\n- secondkey\n"},
		{Name: "shortest", Text: "abc123"},
		{Name: "digits", Text: "12345678"},
		{Name: "spaces within", Text: "abc 123 def\n"},
		{Name: "padding within", Text: "abc=123=def"},
		{Name: "UTF-16", Text: "\xFF\xFEa\x00b\x00c\x001\x002\x003\x00\r\x00\n\x00"},
		{Name: "YAML block", Text: "---\n|\n  " + line + "\n  " + line + "\n"},
		{Name: "second document", Text: line + "\n---\n" + line + "\n"},

		{"too short", "abc12\n", "fewer than 6 characters"},
		{"too long", key + "A", "more than 1024 characters"},
		{"blank", "\n", "it has no key"},
		{"empty list", "[]", "is a JSON document"},
		{"three keys", "- firstkey\n- secondkey\n- thirdkey\n", "more than two keys"},
		{"short second key", "- firstkey\n- two\n", "fewer than 6 characters"},
		{"base64 for URLs", "abc-123_def", "a character other than"},
		{"binary", "\x9f\x00\xfe\x81abcdefgh", "it is binary"},
		{"base64 twice", base64.StdEncoding.EncodeToString([]byte(key)), "a second layer of base64"},
		{"escaped line breaks", line + `\n` + line, "a character other than"},
		{"YAML mapping", "mongodb-key: " + line, "like a line of an env or YAML file"},
		{"nested list", "- - " + line, "neither base64 text nor a YAML list"},
		{"null", "null", "a field that is not there"},
		{"template", "<no value>", "what a template prints"},
		{"key file from an example", "changeme", "a stand-in from an example"},
		{"path of a key file", "/etc/mongodb/keyfile", "the path of a file"},
	}
}
