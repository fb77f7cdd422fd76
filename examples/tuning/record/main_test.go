package main

func Example() {
	main()
	// Output: {"query":"refund the kettle","tools":["billing/issue_refund"],"tags":["billing"]}
}
