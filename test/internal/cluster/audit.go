package cluster

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Request is one as the API server logged it.
type Request struct {
	Verb string `json:"verb"`
	URI  string `json:"requestURI"`
	User struct {
		Name string `json:"username"`
	} `json:"user"`
	Object struct {
		Resource  string `json:"resource"`
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"objectRef"`
	Response struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"responseStatus"`
}

// Landed reports whether the request changed anything.
func (r Request) Landed() bool {
	return r.Response.Code < http.StatusMultipleChoices && !strings.Contains(r.URI, "dryRun")
}

// String returns the verb, the resource and the name.
func (r Request) String() string { return r.Verb + " " + r.Object.Resource + "/" + r.Object.Name }

func (c *Cluster) auditLog() string { return filepath.Join(c.Dir, "audit.log") }

// Writes returns, in order, the writes that a ServiceAccount has sent to a namespace or its objects.
func (c *Cluster) Writes(account, namespace string) ([]Request, error) {
	requests, err := c.Requests(account, namespace)
	return slices.DeleteFunc(requests, Request.IsRead), err
}

// IsRead reports whether the request asks for no change.
func (r Request) IsRead() bool { return slices.Contains([]string{"get", "list", "watch"}, r.Verb) }

// Requests is Writes with the reads too, if the cluster was started to log those.
func (c *Cluster) Requests(account, namespace string) ([]Request, error) {
	log, err := os.ReadFile(c.auditLog())
	if err != nil {
		return nil, err
	}
	var requests []Request
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) || !bytes.Contains(line, []byte(`"`+namespace+`"`)) {
			continue
		}
		var request Request
		if err := json.Unmarshal(line, &request); err != nil {
			return nil, err
		}
		if strings.HasSuffix(request.User.Name, ":"+account) && request.Object.Namespace == namespace {
			requests = append(requests, request)
		}
	}
	return requests, nil
}
