# Search data for the shop. None of it reaches the model.
# Each run of "toolcrib tune" replaces what is under "generated", and keeps the rest.
version: 1
tools:
  shipping/create_return_label:
    # The warehouse calls this an RMA.
    aliases: [rma]
    generated:
      examples:
        - arrange free postage back to us
        - he wants to exchange it for a larger size
        - print a return label
        - the shoes do not fit and she wants to send them back
        - the wrong colour came, how does she post it back
  accounts/erase_customer:
    generated:
      examples:
        - GDPR request to be forgotten
        - delete all her personal data
        - erase this customer
        - he wants his account closed for good
        - remove everything we hold about me
  accounts/reset_password:
    generated:
      examples:
        - forgot my credentials
        - he is locked out of the site
        - reset his password
        - she cannot log in
        - sign-in keeps failing for this user
  billing/create_coupon:
    generated:
      examples:
        - I need a promo code for the spring sale
        - give her a voucher for next time
        - make a coupon for ten percent
        - offer a discount to say sorry
        - set up … off for newsletter readers
  billing/issue_refund:
    generated:
      examples:
        - credit the amount back to the card
        - refund the last payment
        - reimburse the customer for the broken vase
        - she wants her money back
        - we charged his card twice, put it right
  billing/send_invoice:
    generated:
      examples:
        - a copy of the bill, please
        - email the invoice again
        - he needs a receipt for his expenses
        - her accountant wants a VAT document
        - send proof of purchase
  inventory/create_purchase_order:
    generated:
      examples:
        - raise a purchase order for mugs
        - reorder … units from the vendor
        - replenish the shelves before Christmas
        - restock the blue mugs
        - we are running low, get more from the supplier
  inventory/get_stock_level:
    generated:
      examples:
        - check stock for the blue mug
        - count what is in the warehouse
        - how many do we have left
        - is it available in medium
        - is the oak desk sold out
  orders/cancel_order:
    generated:
      examples:
        - call off the purchase
        - cancel order …
        - he changed his mind, stop it before it goes out
        - she ordered twice by mistake, drop one
        - they no longer want it, please stop it
  orders/get_order:
    generated:
      examples:
        - how much did the order come to
        - look up the items in this purchase
        - pull up what he bought
        - show me order …
        - what did she buy last Tuesday
  shipping/track_shipment:
    generated:
      examples:
        - has the courier picked it up yet
        - the package still has not arrived
        - track the shipment
        - when will it be delivered
        - where is my parcel
  shipping/update_address:
    generated:
      examples:
        - change the delivery address
        - deliver it to a neighbour instead
        - redirect the parcel to his office
        - she has moved house, send it to the new place
        - the postcode is wrong
