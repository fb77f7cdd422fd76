package main

import (
	"errors"
	"fmt"
)

//go:generate go run github.com/toolcrib/toolcrib/cmd/toolcrib gen --out tools_gen.go .

// ErrNoOrder says that no order has the number that was asked for.
var ErrNoOrder = errors.New("there is no such order")

// An Order is what a customer has bought.
type Order struct {
	Item   string `json:"item"`
	Parcel string `json:"parcel"`
}

// Orders is a service that the app already has.
type Orders struct {
	byNumber map[int]Order
}

// Find looks up an order by its number.
//
//toolcrib:tool readonly
func (o *Orders) Find(number int) (Order, error) {
	order, found := o.byNumber[number]
	if !found {
		return Order{}, fmt.Errorf("order %d: %w", number, ErrNoOrder)
	}
	return order, nil
}
