package main

import (
	"context"
	"errors"
	"net"
)

// Every lookup of a name fails before anything is sent.
func init() {
	net.DefaultResolver.PreferGo = true
	net.DefaultResolver.Dial = func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("the test is offline")
	}
}
