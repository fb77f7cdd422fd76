package main

import (
	"errors"
	"sync"
)

// In a module of your own, first run "go get -tool github.com/toolcrib/toolcrib/cmd/toolcrib".
//
//go:generate go run github.com/toolcrib/toolcrib/cmd/toolcrib gen --out tools_gen.go .

// ErrNoOrder says that the shop has no order with the number that was asked for.
var ErrNoOrder = errors.New("there is no such order")

// An Order is what a customer has bought.
type Order struct {
	Shop     string `json:"-"`
	Item     string `json:"item"`
	Parcel   string `json:"parcel"`
	Refunded bool   `json:"refunded"`
}

// Orders is a service that the app already has. Only its markers are new.
type Orders struct {
	mu       sync.Mutex
	byNumber map[int]Order
}

// Find looks up an order by its number.
//
//toolcrib:tool readonly
func (o *Orders) Find(shop string, number int) (Order, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if order, found := o.byNumber[number]; found && order.Shop == shop {
		return order, nil
	}
	return Order{}, ErrNoOrder
}

// Refund refunds an order in full.
//
//toolcrib:tool approval needs=Find
func (o *Orders) Refund(shop string, number int) (Order, error) {
	order, err := o.Find(shop, number)
	if err != nil {
		return Order{}, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	order.Refunded = true
	o.byNumber[number] = order
	return order, nil
}
