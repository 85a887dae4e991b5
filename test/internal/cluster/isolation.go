package cluster

import (
	"errors"
	"net"
	"slices"
)

// RequireIsolation wants a network of loopback alone. Another project's controller may listen on
// every interface, and fetch from any address that a manifest gives it.
func RequireIsolation() error {
	interfaces, err := net.Interfaces()
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		return errors.New("a real controller runs only in a network namespace that has nothing but loopback; see docs/develop/testing.md")
	}
	return err
}
