package main

import (
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
)

// valueOrBase returns an argument that fits a register as it is, and the base of a slice.
func valueOrBase(argument gotypes.Component) gotypes.Component {
	if _, err := argument.Resolve(); err != nil {
		return argument.Base()
	}
	return argument
}

// addressOf returns where an argument or result is on the stack, which is the same on amd64 and arm64.
func addressOf(c gotypes.Component) operand.Mem {
	basic, err := c.Resolve()
	check(err)
	return basic.Addr
}
