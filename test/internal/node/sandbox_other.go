//go:build !linux

package node

import "errors"

func enterSandbox() error { return errors.New("a node needs Linux") }
