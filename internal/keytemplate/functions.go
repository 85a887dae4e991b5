package keytemplate

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"text/template"
)

// functions each write a value so that it stays one value in some syntax.
var functions = map[string]func(string) (string, error){
	// For any part of a URL. Only letters, digits and -._~ stay as they are.
	"urlescape": ofAnyText(func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }),
	"urlquery":  ofAnyText(url.QueryEscape),
	"userinfo":  ofAnyText(func(text string) string { return url.User(text).String() }),
	"base64":    ofAnyText(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
	"pgpass":    pgpass,
	"json": func(text string) (string, error) {
		quoted, err := json.Marshal(text)
		return string(quoted), err
	},
}

func ofAnyText(write func(string) string) func(string) (string, error) {
	return func(text string) (string, error) { return write(text), nil }
}

func pgpass(text string) (string, error) {
	if strings.ContainsAny(text, "\r\n\x00") {
		return "", errors.New("a value has a line break or a null byte, which pgpass cannot hold")
	}
	return strings.NewReplacer(`\`, `\\`, ":", `\:`).Replace(text), nil
}

// funcMap limits each step, since a long pipeline could otherwise grow a value exponentially.
func funcMap() template.FuncMap {
	limited := template.FuncMap{}
	for name, function := range functions {
		limited[name] = func(text string) (string, error) {
			if len(text) > MaxSize {
				return "", errTooLarge
			}
			return function(text)
		}
	}
	return limited
}

// Mentions reports whether a text has a value in it, as it is or as any one function writes it.
func Mentions(text, value []byte) bool {
	for _, function := range functions {
		if written, err := function(string(value)); err == nil && bytes.Contains(text, []byte(written)) {
			return true
		}
	}
	return bytes.Contains(text, value)
}
