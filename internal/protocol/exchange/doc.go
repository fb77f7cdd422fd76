// Package exchange watches one HTTP exchange of a provider's SDK. It limits the size of the response, and turns a
// failure into a fault that is safe to print. The wires share it.
package exchange
