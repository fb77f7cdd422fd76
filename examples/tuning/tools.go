package main

import (
	"context"

	"github.com/toolcrib/toolcrib/catalog"
)

type reference struct {
	ID string `json:"id"`
}

// tools registers the back office of a small shop.
func tools() *catalog.Builder {
	b := catalog.NewBuilder()
	for _, t := range [][3]string{
		{"orders", "get_order", "Get an order's lines, total and status."},
		{"orders", "cancel_order", "Cancel an order that has not shipped."},
		{"billing", "issue_refund", "Refund a captured payment."},
		{"billing", "send_invoice", "Send the invoice for an order as a PDF."},
		{"billing", "create_coupon", "Create a coupon with a percentage and an expiry date."},
		{"shipping", "track_shipment", "Get a shipment's carrier events."},
		{"shipping", "update_address", "Update the destination address of a shipment."},
		{"shipping", "create_return_label", "Create a prepaid return label."},
		{"inventory", "get_stock_level", "Get the quantity on hand of a SKU."},
		{"inventory", "create_purchase_order", "Create a purchase order for a SKU."},
		{"accounts", "reset_password", "Send a customer a password reset link."},
		{"accounts", "erase_customer", "Erase a customer's record permanently."},
	} {
		b.Add(t[0], catalog.Func(t[1], t[2], noShop))
	}
	return b
}

// noShop is every tool's handler. Selection reads only names, descriptions and schemas.
func noShop(context.Context, reference) (string, error) {
	return "", catalog.Errorf("this example has no shop behind it")
}
